"""Trains the `mixture` method by repeated cross-validation, whose networks form the ensemble."""

from dataclasses import replace
from functools import partial

import numpy as np

from skysieve.arrays import Bools, Floats, Ints
from skysieve.catalog.galaxies import Galaxies
from skysieve.config.photoz import MixtureSettings
from skysieve.network.ensemble import Ensemble, side_by_side
from skysieve.network.inputs import Imputer, Scaling
from skysieve.network.mixture_loss import MixtureLikelihood
from skysieve.network.perceptron import Architecture, Perceptron
from skysieve.network.trainer import Examples, Schedule, train
from skysieve.photoz.distributions import Calibration
from skysieve.photoz.estimates import Estimates
from skysieve.photoz.evaluation import HeldOut, type_colours
from skysieve.photoz.features import Inputs
from skysieve.photoz.measurements import complete_rows
from skysieve.photoz.mixture.model import Encoder, MixtureModel
from skysieve.photoz.mixture.types import TypeMixture
from skysieve.photoz.sample import (
    Selection,
    measurements_of,
    not_galaxies,
    redshifts_of,
    shuffled_places,
)
from skysieve.photoz.trained import Trained
from skysieve.photoz.training_range import TrainingRange

# Past these sizes the fits no longer change, while time and memory would keep growing.
_MOST_ROWS_PER_NETWORK, _MOST_ROWS_FOR_TYPES = 300_000, 50_000
_SPOILED_SHARE, _SPOILED_WEIGHT = 0.2, 0.1
_PRIOR_PRECISION = 2
"""Divided by the number of galaxies, this is the weight decay."""
_CALIBRATION_PARTS = 5


def hidden_layers_for(galaxy_count: int) -> tuple[int, ...]:
    """Size the networks so that they cannot memorise the set, and so need no early stopping."""
    width = int(np.clip(galaxy_count**0.25, 4, 20))
    return (width * 4 // 3, width, width * 5 // 6)[: 2 if galaxy_count < 2000 else 3]


def _fit_network(
    encoder: Encoder,
    scaling: Scaling,
    values: Floats,
    redshifts: Floats,
    layers: tuple[int, ...],
    settings: MixtureSettings,
    task: tuple[Bools, np.random.Generator],
) -> Perceptron:
    members, rng = task
    rows = rng.permutation(np.flatnonzero(members))[:_MOST_ROWS_PER_NETWORK]
    spoiled = rows[: round(_SPOILED_SHARE * len(rows))]
    inputs = encoder(np.vstack([values[rows], encoder.inputs.spoil(values[spoiled], rng)]))
    roots = np.sqrt(redshifts[np.concatenate([rows, spoiled])])
    centre, spread = roots.mean(), max(roots.std(), 1e-6)
    weights = np.repeat([1, _SPOILED_WEIGHT], [len(rows), len(spoiled)])

    architecture = Architecture((inputs.shape[1], *layers, 3 * settings.components))
    start = 0.5 * architecture.random_weights(rng)
    _, centres, log_widths = np.split(architecture.matrices(start)[-1], 3)
    centres[:, -1], log_widths[:, -1] = np.linspace(-0.5, 0.5, settings.components), -1
    schedule = Schedule(
        settings.max_epochs, weight_decay=_PRIOR_PRECISION / len(rows), curvature_blocks=1
    )
    examples = Examples(scaling(inputs), (roots - centre) / spread, weights)
    fit = train(Perceptron(architecture, start), MixtureLikelihood(), examples, None, schedule)

    # Undoing the targets' scaling in the last layer lets the networks' outputs be pooled.
    fitted = fit.network.weights.copy()
    _, centres, log_widths = np.split(architecture.matrices(fitted)[-1], 3)
    centres *= spread
    centres[:, -1] += centre
    log_widths[:, -1] += np.log(spread)
    return Perceptron(architecture, fitted)


def _calibrated(
    model: MixtureModel, raw: Floats, redshifts: Floats, clean: Bools, incomplete: Bools
) -> MixtureModel:
    usual, gaps = (Calibration.measure(raw[rows], redshifts[rows]) for rows in (clean, incomplete))
    # Bands go missing for reasons, such as faintness, so a gap never earns a narrower interval.
    wider = Calibration(max(usual.inner, gaps.inner), max(usual.outer, gaps.outer))
    return replace(model, calibration=usual, incomplete_calibration=wider)


def _unseen_by(object_keys: Ints, settings: MixtureSettings, seed: int) -> Bools:
    """Return (networks, rows): whether each row's object is kept from each network."""
    draws = (shuffled_places(object_keys, (seed, repeat)) for repeat in range(settings.repeats))
    folds = range(settings.folds)
    return np.stack([places % settings.folds == fold for places in draws for fold in folds])


def train_mixture(
    galaxies: Galaxies,
    inputs: Inputs,
    spectra: Selection,
    settings: MixtureSettings,
    seed: int,
    threads: int = 1,
) -> Trained:
    values, redshifts = (
        inputs.values(measurements_of(galaxies, inputs.kind)),
        redshifts_of(galaxies),
    )
    complete, not_galaxy = complete_rows(values), not_galaxies(galaxies)
    selection = spectra.cut("an input is missing", complete)
    places = shuffled_places(galaxies.object_key, seed)

    # Types are fitted to every galaxy with photometry, so that no spectrum has a say in them.
    typed = np.flatnonzero(complete & ~not_galaxy)
    typed = typed[np.argsort(places[typed], kind="stable")[:_MOST_ROWS_FOR_TYPES]]
    colours, colour_names = type_colours(inputs.mags(values), inputs.bands)
    types = TypeMixture.fit(inputs.traits(values[typed]), colours[typed, 0])
    features = inputs.features(values[selection.kept])
    encoder, limits = Encoder(inputs, types, Scaling.robust(features)), TrainingRange.of(features)
    scaling = Scaling.of(encoder(values[selection.kept]))
    inside = limits.widening(inputs.features(values)) == 1

    unseen = _unseen_by(galaxies.object_key, settings, seed)
    tasks = zip(
        selection.kept & ~unseen, np.random.default_rng(seed).spawn(len(unseen)), strict=True
    )
    layers = settings.hidden_layers or hidden_layers_for(len(np.unique(places[selection.kept])))
    fit = partial(_fit_network, encoder, scaling, values, redshifts, layers, settings)
    ensemble = Ensemble(scaling, tuple(side_by_side(fit, tasks, threads)))
    imputer = Imputer.fit(values[selection.kept & inside], least_variance=1e-6)
    model = MixtureModel(encoder, imputer, limits, ensemble)

    trained_on = np.isin(places, places[selection.kept])
    raw = model.raw_quantiles(values, unseen | ~trained_on)
    answered = spectra.kept & np.isfinite(raw[:, 0])
    clean, incomplete = answered & complete & inside, answered & ~complete
    # A galaxy's own redshift must not reach its estimate through the calibration either.
    parts, part_of = [], places % _CALIBRATION_PARTS
    for part in range(_CALIBRATION_PARTS):
        own = part_of == part
        judged = _calibrated(model, raw, redshifts, clean & ~own, incomplete & ~own)
        parts.append(judged.finish(values[own], raw[own], not_galaxy[own]))
    estimates = Estimates.concatenate(parts)[np.argsort(np.argsort(part_of, kind="stable"))]
    model = _calibrated(model, raw, redshifts, clean, incomplete)
    del raw, parts  # Each is as large as the estimates, and the metrics need the room.

    held_out = HeldOut(
        estimates,
        redshifts,
        spectra.kept & np.isfinite(estimates.z_phot),
        inputs.magnitude(values),
        colours,
        colour_names,
    )
    traits = "colours and concentration" if inputs.has_concentration else "colours alone"
    notes = [
        f"Types come from {traits}.",
        f"The ensemble has {len(unseen)} networks with hidden layers of "
        f"{'-'.join(map(str, layers))}. Each training galaxy is estimated by the "
        f"{settings.repeats} that never saw it.",
    ]
    return Trained.of(model, held_out, selection, notes, calibration=vars(model.calibration))
