"""Trains the `mixture` method by repeated cross-validation, whose networks form the ensemble."""

from dataclasses import replace

import numpy as np

from skysieve.arrays import Bools, Floats, Ints
from skysieve.catalog.galaxies import Galaxies
from skysieve.config.photoz import MixtureSettings
from skysieve.network.ensemble import Ensemble, side_by_side
from skysieve.network.inputs import Imputer, Scaling
from skysieve.photoz.distributions import Calibration
from skysieve.photoz.estimates import Estimates
from skysieve.photoz.evaluation import HeldOut, type_colours
from skysieve.photoz.features import Inputs
from skysieve.photoz.measurements import complete_rows
from skysieve.photoz.mixture.fitting import Lesson, hidden_layers_for
from skysieve.photoz.mixture.model import Encoder, MixtureModel, has_enough_bands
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
_MOST_ROWS_FOR_TYPES, _MOST_ROWS_WITH_GAPS = 50_000, 3000
# The networks learn to do without a value if this many galaxies lack it, and this share of them.
_FEWEST_GAPS, _LEAST_GAP_SHARE = 30, 0.005
_CALIBRATION_PARTS = 5


def _usual_gaps(values: Floats) -> tuple[int, ...]:
    counts = np.isnan(values).sum(axis=0)
    return tuple(
        np.flatnonzero(counts >= max(_FEWEST_GAPS, _LEAST_GAP_SHARE * len(values))).tolist()
    )


def _fit_imputer(inputs: Inputs, values: Floats) -> Imputer:
    whole = values[complete_rows(values)]
    if 2 * len(whole) < len(values):
        return Imputer.fit_with_gaps(values[:: -(-len(values) // _MOST_ROWS_WITH_GAPS)], 1e-6)
    features = inputs.features(whole)
    return Imputer.fit(whole[TrainingRange.of(features).widening(features) == 1], 1e-6)


def _calibrated(
    model: MixtureModel, raw: Floats, galaxies: Galaxies, clean: Bools, incomplete: Bools
) -> MixtureModel:
    redshifts, weights = redshifts_of(galaxies), galaxies.weight
    usual, gaps = (
        Calibration.measure(raw[rows], redshifts[rows], None if weights is None else weights[rows])
        for rows in (clean, incomplete)
    )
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
    values, redshifts = inputs.read(galaxies), redshifts_of(galaxies)
    complete, not_galaxy = complete_rows(values), not_galaxies(galaxies)
    enough = has_enough_bands(inputs, values)
    gaps = _usual_gaps(values[spectra.kept & enough])
    usable = enough & complete_rows(np.delete(values, gaps, axis=1))
    selection = spectra.cut("an input is missing", usable)
    kept, places = selection.kept, shuffled_places(galaxies.object_key, seed)
    imputer = _fit_imputer(inputs, values[kept])
    filled, guessed = imputer.filled(values), np.isnan(values)

    # Types are fitted to every galaxy with photometry, so that no spectrum has a say in them.
    typed = np.flatnonzero(
        (complete if 2 * complete.sum() > usable.sum() else usable) & ~not_galaxy
    )
    typed = typed[np.argsort(places[typed], kind="stable")[:_MOST_ROWS_FOR_TYPES]]
    colours, colour_names = type_colours(inputs.mags(values), inputs.bands)
    redness = type_colours(inputs.mags(filled[typed]), inputs.bands)[0][:, 0]
    types = TypeMixture.fit(inputs.traits(filled[typed]), redness)
    features = inputs.features(filled[kept])
    encoder, limits = (
        Encoder(inputs, types, Scaling.robust(features), gaps),
        TrainingRange.of(features),
    )
    scaling = Scaling.of(encoder(filled[kept], guessed[kept]))
    # The marks of gaps stay 0 or 1, since a rare one would be scaled to a huge input.
    scaling.deviation[len(scaling.deviation) - len(gaps) :] = 1
    inside = limits.widening(inputs.features(values)) == 1

    unseen = _unseen_by(galaxies.object_key, settings, seed)
    tasks = zip(kept & ~unseen, np.random.default_rng(seed).spawn(len(unseen)), strict=True)
    layers = settings.hidden_layers or hidden_layers_for(len(np.unique(places[kept])))
    weights = np.ones(len(values)) if galaxies.weight is None else galaxies.weight
    lesson = Lesson(encoder, scaling, filled, guessed, redshifts, weights, layers, settings)
    ensemble = Ensemble(scaling, tuple(side_by_side(lesson.fit, tasks, threads)))
    model = MixtureModel(encoder, imputer, limits, ensemble, at_peak=True)

    trained_on = np.isin(places, places[kept])
    raw = model.raw_quantiles(values, unseen | ~trained_on)
    answered = spectra.kept & np.isfinite(raw[:, 0])
    clean, incomplete = answered & complete & inside, answered & ~complete
    # A galaxy's own redshift must not reach its estimate through the calibration either.
    parts, part_of = [], places % _CALIBRATION_PARTS
    for part in range(_CALIBRATION_PARTS):
        own = part_of == part
        judged = _calibrated(model, raw, galaxies, clean & ~own, incomplete & ~own)
        parts.append(judged.finish(values[own], raw[own], not_galaxy[own]))
    estimates = Estimates.concatenate(parts)[np.argsort(np.argsort(part_of, kind="stable"))]
    model = _calibrated(model, raw, galaxies, clean, incomplete)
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
        f"The two populations come from {traits}.",
        f"The ensemble has {len(unseen)} networks with hidden layers of "
        f"{'-'.join(map(str, layers))}. Each training galaxy is estimated by the "
        f"{settings.repeats} that never saw it.",
    ]
    too_faint = ~np.isnan(measurements_of(galaxies, inputs.kind).in_bands(inputs.bands).limits)
    if faint := np.sum(kept & (too_faint & np.isfinite(inputs.mags(values))).any(axis=1)):
        notes.append(
            f"{faint:,} training galaxies are too faint in a band, which counts as a measurement."
        )
    if gappy := np.sum(kept & ~complete):
        notes.append(
            f"{gappy:,} training galaxies lack an input, which the networks learn to do without."
        )
    if galaxies.weight is not None:
        notes.append("The training galaxies are weighted. The metrics of the training set are not.")
    calibration = vars(model.calibration)
    return Trained.of(model, galaxies, held_out, selection, notes, calibration=calibration)
