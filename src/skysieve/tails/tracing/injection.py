"""Adding tails of known density to a catalogue's sums, to see which the search finds."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from skysieve.arrays import Floats
from skysieve.config.tails import InjectionSettings, TracingSettings
from skysieve.sky.track import Track
from skysieve.tails.field import Field
from skysieve.tails.response import Response
from skysieve.tails.scores import Scores, Sums
from skysieve.tails.tail import LIMIT_MISSES, LIMIT_TRIALS, Completeness, Tracing
from skysieve.tails.tracing import corridor, detect, trace
from skysieve.tails.tracing.excess import Excess, subtract_background
from skysieve.tails.tracing.rings import REFERENCE_WIDTH_DEG, Rings

logger = logging.getLogger(__name__)

# The rms, which turns a tail by 11 deg over 5 deg: the search is not tried on straight ones alone.
_CURVATURE_RAD_PER_DEG = 0.04
# About the longer tail of Palomar 5 in Zou et al. (2009).
_USUAL_LENGTH_DEG = 5.0
# Steps of 20%. They start well above the threshold, as the search must also find the track.
_LIMIT_SIGMAS = 8 * 1.2 ** np.arange(10)


def lies_along(track: Track, truth: Track, width_deg: float) -> bool:
    """Say whether a traced track follows the true one, where both exist."""
    along = np.linspace(0, min(track.length_deg, truth.length_deg), 20)
    across = truth.coordinates(*track.at(along), 2 * width_deg + 0.1)[1]
    return bool(np.isfinite(across).mean() > 0.7)


def _best_placed_arc(field: Field, length_deg: float, rng: np.random.Generator) -> Track:
    """Draw a random arc, trying a few until one lies mostly on usable sky."""
    arcs = []
    for _ in range(30):
        curvature = rng.normal(0, _CURVATURE_RAD_PER_DEG)
        arc = Track.arc(rng.uniform(0, 360), field.cluster_radius_deg + length_deg, curvature)
        arcs.append((field.grid.lookup(field.usable, arc.x, arc.y).mean(), arc))
        if arcs[-1][0] > 0.8:
            break
    return max(arcs, key=lambda each: each[0])[1]


def _tail_sums(
    x: Floats, y: Floats, field: Field, response: Response, rng: np.random.Generator
) -> Sums:
    """Give each star the weight of a candidate, drawn by its chance of being a member."""
    chance = response.membership / response.membership.sum()
    weight = rng.choice(response.member_weights, len(x), p=chance)
    scores = Scores(weight, weight, weight > 0).only(field.covers(x, y))
    return Sums.of(field.grid, field.grid.index(x, y), scores)


def _trials(
    sums: Sums,
    field: Field,
    tracing: Tracing,
    tail: Completeness,
    search: TracingSettings,
    rng: np.random.Generator,
) -> Iterator[bool]:
    """Inject one tail after another, with the real ones masked, and say whether each is found."""
    real = [corridor(each.track, field.grid, each.width_deg.value) for each in tracing.tails]
    field = replace(field, masked=np.any([field.masked, *real], axis=0))
    start = field.cluster_radius_deg
    while True:
        truth = _best_placed_arc(field, tail.length_deg, rng)
        x, y = truth.scatter(start, tail.density_per_deg, tail.width_deg, rng)
        injected = sums + _tail_sums(x, y, field, tracing.response, rng)
        rings = Rings(subtract_background(injected, field, search.background_deg), start)
        yield any(
            lies_along(each.track, truth, tail.width_deg) for each in detect(rings, search, rng)
        )


def _density_at(sigma: float, tracing: Tracing, length_deg: float, width_deg: float) -> float:
    """Return the density at which a tail would stand at `sigma`, if its track were known."""
    return float(
        sigma * tracing.noise_per_deg * np.sqrt(width_deg / REFERENCE_WIDTH_DEG / length_deg)
    )


def planned_injection(tracing: Tracing, step: int, settings: InjectionSettings) -> Completeness:
    length = settings.length_deg or min(_USUAL_LENGTH_DEG, tracing.reach_deg)
    densities = settings.densities_per_deg or [
        _density_at(n, tracing, length, settings.width_deg) for n in settings.sigmas
    ]
    return Completeness(densities[step], length, settings.width_deg, settings.trials, found=0)


def measure_completeness(
    sums: Sums,
    field: Field,
    tracing: Tracing,
    step: int,
    settings: InjectionSettings,
    search: TracingSettings,
    seed: int,
) -> Completeness:
    """Count the tails that are found at the settings' density number `step`."""
    tail = planned_injection(tracing, step, settings)
    trials = _trials(sums, field, tracing, tail, search, np.random.default_rng([seed, step]))
    return replace(tail, found=sum(islice(trials, settings.trials)))


def detection_limit(
    sums: Sums, field: Field, tracing: Tracing, search: TracingSettings, seed: int
) -> Completeness | None:
    """Raise the density until injected tails are found 9 times in 10, if they ever are."""
    length, rng = min(_USUAL_LENGTH_DEG, tracing.reach_deg), np.random.default_rng(seed)
    for sigma in _LIMIT_SIGMAS:
        density = _density_at(sigma, tracing, length, REFERENCE_WIDTH_DEG)
        tail = Completeness(density, length, REFERENCE_WIDTH_DEG, LIMIT_TRIALS, found=0)
        misses = 0
        for found in islice(_trials(sums, field, tracing, tail, search, rng), LIMIT_TRIALS):
            misses += not found
            if misses > LIMIT_MISSES:
                break
        else:
            return replace(tail, found=LIMIT_TRIALS - misses)
    return None


def trace_or_set_limit(
    sums: Sums, field: Field, response: Response, settings: TracingSettings, seed: int
) -> tuple[Tracing, Excess]:
    """As `trace`, with the detection limit if no tail is found."""
    tracing, excess = trace(sums, field, response, settings, seed)
    if not tracing.searched:
        logger.info("The catalogue ends too near the cluster to hold a tail, so none is sought.")
    elif not tracing.tails:
        logger.info("No tails were found. Injecting some, to set a limit.")
        tracing = replace(tracing, limit=detection_limit(sums, field, tracing, settings, seed))
    return tracing, excess
