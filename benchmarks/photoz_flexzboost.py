"""FlexZBoost: FlexCode with XGBoost, by the steps of RAIL's `FlexZBoostInformer` (2.0.3)."""

import time
from dataclasses import dataclass

import numpy as np
from flexcode import FlexCodeModel
from flexcode.loss_functions import cde_loss
from flexcode.post_processing import remove_bumps, sharpen
from flexcode.regression_models import XGBoost

from skysieve.arrays import Floats

_TRAINING_SHARE, _SEED = 0.75, 1138
_BUMPS, _SHARPNESSES = np.linspace(0.02, 0.35, 20), np.linspace(0.7, 2.1, 15)
_GRID_STEP = 0.01


@dataclass(frozen=True)
class Recipe:
    basis_terms: int
    with_errors: bool
    trees: dict[str, float]


RECIPES = {
    "RAIL's defaults": Recipe(35, False, {"max_depth": 8}),
    # More terms resolve narrower peaks, and slower learning overfits 10,000 galaxies less.
    "tuned": Recipe(
        70, True, {"max_depth": 7, "learning_rate": 0.06, "n_estimators": 120, "subsample": 0.7}
    ),
}


def _colour_data(mags: Floats, errors: Floats, reference: int, with_errors: bool) -> Floats:
    columns = [mags[:, [reference]], mags[:, :-1] - mags[:, 1:]]
    return np.hstack(columns + [np.hypot(errors[:, :-1], errors[:, 1:])] * with_errors)


def run_flexzboost(
    training: tuple[Floats, Floats],
    redshifts: Floats,
    test: tuple[Floats, Floats],
    reference: int,
    recipe: Recipe,
) -> dict[str, Floats]:
    """Return the test galaxies' densities. Each pair is magnitudes and errors, with no gaps."""
    start = time.process_time()
    x, x_test = (_colour_data(*pair, reference, recipe.with_errors) for pair in (training, test))
    top = np.ceil(10 * redshifts.max()) / 10
    points = round(top / _GRID_STEP) + 1
    options = {"objective": "reg:squarederror", "n_jobs": 1, **recipe.trees}
    model = FlexCodeModel(XGBoost, recipe.basis_terms, "cosine", 0, top, options)
    model.model.models.set_params(n_jobs=1)
    order = np.random.default_rng(_SEED).permutation(len(x))
    fit, check = np.split(order, [round(_TRAINING_SHARE * len(x))])
    model.fit(x[fit], redshifts[fit])
    model.tune(x[check], redshifts[check])
    density, grid = model.predict(x[check], points)

    def best(step, values, unit_density):
        """RAIL predicts afresh for each value, which gives these same densities."""
        trials = [unit_density.copy() for _ in values]
        for trial, value in zip(trials, values, strict=True):
            step(trial, value)
        index = np.argmin([cde_loss(trial / top, grid, redshifts[check]) for trial in trials])
        return values[index], trials[index]

    model.bump_threshold, density = best(remove_bumps, _BUMPS, density * top)
    model.sharpen_alpha, _ = best(sharpen, _SHARPNESSES, density)
    model.fit(x, redshifts)
    density, grid = model.predict(x_test, points)
    seconds = np.array(time.process_time() - start)
    return {"density": density.astype(np.float32), "grid": grid.ravel(), "seconds": seconds}
