"""LightGBM and FlexCode, each tuned on a part of its own training galaxies."""

import time
from dataclasses import dataclass
from itertools import product

import lightgbm
import numpy as np
from flexcode import FlexCodeModel
from flexcode.regression_models import XGBoost

from skysieve.arrays import Floats
from skysieve.catalog.galaxies import Galaxies
from skysieve.photoz.measurements import colours_of

_VALIDATION_SHARE = 0.15
_GRID_POINTS = 300


@dataclass(frozen=True)
class Answer:
    """An estimator's results for some test galaxies. Times are CPU seconds, without tuning."""

    per_galaxy: dict[str, Floats]
    """`z_phot`; for distributions also `cde_loss` and `pit`."""
    training_s: float
    predicting_s: float


def _features(galaxies: Galaxies) -> Floats:
    mags = galaxies.mags["dereddened"]
    wide_colours = mags[:, :-2] - mags[:, 2:]
    return np.hstack([mags, colours_of(mags), wide_colours, galaxies.errors["dereddened"]])


def _inner_split(count: int) -> tuple[np.ndarray, np.ndarray]:
    order = np.random.default_rng(0).permutation(count)
    return order[int(_VALIDATION_SHARE * count) :], order[: int(_VALIDATION_SHARE * count)]


def run_lightgbm(training: Galaxies, test: Galaxies) -> Answer:
    x, z = _features(training), training.redshift
    fit, check = _inner_split(len(z))
    trials = []
    for leaves, least, extra in product((15, 63), (10, 40), (False, True)):
        options = {
            "num_leaves": leaves,
            "min_data_in_leaf": least,
            "extra_trees": extra,
            "learning_rate": 0.04,
            "feature_fraction": 0.6,
            "bagging_fraction": 0.8,
            "bagging_freq": 1,
            "num_threads": 1,
            "verbosity": -1,
        }
        booster = lightgbm.train(
            options,
            lightgbm.Dataset(x[fit], z[fit]),
            3000,
            [lightgbm.Dataset(x[check], z[check])],
            callbacks=[lightgbm.early_stopping(50, verbose=False)],
        )
        trials.append((booster.best_score["valid_0"]["l2"], booster.best_iteration, options))
    _, rounds, options = min(trials, key=lambda trial: trial[0])
    start = time.process_time()
    booster = lightgbm.train(options, lightgbm.Dataset(x, z), rounds)
    trained = time.process_time()
    z_phot = booster.predict(_features(test), num_threads=1)
    return Answer({"z_phot": z_phot}, trained - start, time.process_time() - trained)


def run_flexcode(training: Galaxies, test: Galaxies) -> Answer:
    """Its own tuning of basis terms, bumps and sharpness is part of training, so it is timed."""
    # FlexCode tunes bumps and sharpness correctly only for targets that span 0 to 1.
    top = 1.01 * training.redshift.max()
    x, z = _features(training), training.redshift / top
    fit, check = _inner_split(len(z))
    trials = []
    for depth, trees in ((4, 150), (6, 80)):
        start = time.process_time()
        options = {"max_depth": depth, "n_estimators": trees, "learning_rate": 0.08, "n_jobs": 1}
        options["objective"] = "reg:squarederror"
        model = FlexCodeModel(XGBoost, 45, z_min=0, z_max=1, regression_params=options)
        model.model.models.set_params(n_jobs=1)
        model.fit(x[fit], z[fit])
        bumps, sharpness = np.linspace(0, 0.2, 6), np.linspace(0.8, 1.8, 6)
        model.tune(x[check], z[check], bumps, sharpness, _GRID_POINTS)
        seconds = time.process_time() - start
        trials.append((model.estimate_error(x[check], z[check], _GRID_POINTS), seconds, model))
    _, seconds, model = min(trials, key=lambda trial: trial[0])
    start = time.process_time()
    density, grid = model.predict(_features(test), _GRID_POINTS)
    predicting_s = time.process_time() - start
    grid = top * grid.ravel()
    density /= np.trapezoid(density, grid)[:, np.newaxis]
    below = (density.cumsum(axis=1) - density / 2) * grid[1]

    def at_truth(curves: Floats) -> Floats:
        pairs = zip(test.redshift, curves, strict=True)
        return np.array([np.interp(truth, grid, curve) for truth, curve in pairs])

    per_galaxy = {
        "z_phot": np.trapezoid(density * grid, grid),
        "cde_loss": np.trapezoid(density**2, grid) - 2 * at_truth(density),
        "pit": at_truth(below),
    }
    return Answer(per_galaxy, seconds, predicting_s)
