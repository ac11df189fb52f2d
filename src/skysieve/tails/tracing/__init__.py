"""From a method's sums to its tails: background, search, and measurement."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.config.tails import TracingSettings
from skysieve.sky.grid import Grid
from skysieve.sky.track import Track
from skysieve.tails.field import Field
from skysieve.tails.response import Response
from skysieve.tails.scores import Sums
from skysieve.tails.tail import Tracing, northward
from skysieve.tails.tracing.excess import Excess, subtract_background
from skysieve.tails.tracing.measuring import fit_profile, measure_tail
from skysieve.tails.tracing.rings import REFERENCE_WIDTH_DEG, Rings
from skysieve.tails.tracing.search import Allowed, TrialTail, search
from skysieve.tails.tracing.strip import Strip

# Closer than this, a second search could find the first tail again.
_APART_RAD = np.radians(60)
# The sky that a search needs beyond the cluster. What is shorter than three of a typical tail's
# widths, or than half the cluster's radius, cannot be told from the cluster's own outskirts.
_LEAST_ROOM_DEG, _LEAST_ROOM_RADII = 3 * REFERENCE_WIDTH_DEG, 0.5


def corridor(track: Track, grid: Grid, width_deg: float) -> Bools:
    """Return the pixels that a tail of this width lights up."""
    return np.isfinite(track.coordinates(*grid.centres(), max(3 * width_deg, 0.25))[0])


def _near(candidate: TrialTail, radius_deg: float, angles: Floats) -> Bools:
    turned = angles - (candidate.position_angle_rad(radius_deg) - np.pi)
    return np.asarray(np.abs(turned % (2 * np.pi) - np.pi) < _APART_RAD)


def _clear_of(found: Sequence[TrialTail]) -> Allowed:
    def allowed(radius_deg: float, angles: Floats) -> Bools:
        return ~_near(found[0], radius_deg, angles) if found else np.ones(len(angles), bool)

    return allowed


def detect(
    rings: Rings,
    settings: TracingSettings,
    rng: np.random.Generator,
    known: Sequence[TrialTail] = (),
) -> list[TrialTail]:
    """Return the tails that are not `known`, the stronger first. A cluster has two at most."""
    searched = list(known)
    while len(searched) < 2:
        best = search(rings, _clear_of(searched), settings.particles, rng)
        if best is None or best.log_bayes < -np.log(settings.false_alarm):
            break
        searched.append(best)
    return [each for each in searched[len(known) :] if each.log_bayes_without_peak > 0]


def trace(
    sums: Sums, field: Field, response: Response, settings: TracingSettings, seed: int
) -> tuple[Tracing, Excess]:
    """Find and measure the tails. Also returns the excess over a background that avoids them."""
    rng = np.random.default_rng(seed)
    start = field.cluster_radius_deg
    excess = subtract_background(sums, field, settings.background_deg)
    rings = Rings(excess, start)
    searched = field.reach_deg - start > max(_LEAST_ROOM_DEG, _LEAST_ROOM_RADII * start)
    found = detect(rings, settings, rng) if searched else []
    reach = max(float(rings.edges_deg[-1]) / np.sqrt(2) - start, 0.1)

    def without(candidates: Sequence[TrialTail]) -> Excess:
        strips = (Strip.around(each.track, excess, response, start) for each in candidates)
        pixels = [
            corridor(each.track, field.grid, fit_profile(strip)[0].value)
            for each, strip in zip(candidates, strips, strict=True)
        ]
        return subtract_background(sums, field, settings.background_deg, pixels)

    if found:
        # The first background took in a share of the tails. Without them the tracks are truer,
        # but the significance stays that of the first search, which knew nothing of them.
        excess = without(found)
        rings = Rings(excess, start)
        for number, first in enumerate(found):
            again = search(rings, partial(_near, first), settings.particles, rng)
            found[number] = replace(again or first, log_bayes=first.log_bayes)
        found += detect(rings, settings, rng, found)
        excess = without(found)
    tails = [
        measure_tail(each, excess, response, start, settings.feature_false_alarm, rng)
        for each in found
    ]
    tails.sort(key=northward)
    noise = rings.unit_amplitude / response.mean_weight
    tracing = Tracing(tuple(tails), response, excess.scatter, noise, float(reach), None, searched)
    return tracing, excess
