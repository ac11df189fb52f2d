"""Adding tails of known density to a catalogue's sums, to see which the search finds."""

from dataclasses import dataclass, replace

import numpy as np

from skysieve.arrays import Floats
from skysieve.config.tails import InjectionSettings, TracingSettings
from skysieve.sky.track import Track
from skysieve.tails.excess import subtract_background
from skysieve.tails.field import Field
from skysieve.tails.response import Response
from skysieve.tails.rings import Rings
from skysieve.tails.scores import Scores, Sums
from skysieve.tails.tail import Tracing
from skysieve.tails.tracing import corridor, detect

_CURVATURE_RAD_PER_DEG = 0.04


@dataclass(frozen=True)
class Completeness:
    density_per_deg: float
    length_deg: float
    width_deg: float
    trials: int
    found: int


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


def measure_completeness(
    sums: Sums,
    field: Field,
    tracing: Tracing,
    step: int,
    settings: InjectionSettings,
    search: TracingSettings,
    seed: int,
) -> Completeness:
    """Inject tails at density number `step`, one at a time. The real tails are masked first."""
    multiples = settings.limit_multiples
    densities = settings.densities_per_deg or [n * tracing.limit_per_deg for n in multiples]
    length, start = settings.length_deg or tracing.limit_length_deg, field.cluster_radius_deg
    real = [corridor(tail.track, field.grid, tail.width_deg.value) for tail in tracing.tails]
    field = replace(field, masked=np.any([field.masked, *real], axis=0))
    rng = np.random.default_rng([seed, step])
    found = 0
    for _ in range(settings.trials):
        truth = _best_placed_arc(field, length, rng)
        x, y = truth.scatter(start, densities[step], settings.width_deg, rng)
        injected = sums + _tail_sums(x, y, field, tracing.response, rng)
        rings = Rings(subtract_background(injected, field, search.background_deg), start)
        candidates = detect(rings, search, rng)
        found += any(lies_along(each.track, truth, settings.width_deg) for each in candidates)
    return Completeness(densities[step], length, settings.width_deg, settings.trials, found)
