"""Clumps and gaps along a tail, against what a smooth tail shows by chance."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from skysieve.tails.strip import Strip

_BIN_DEG = 0.1
_WINDOWS_DEG = (0.15, 0.35)
_END_MARGIN_DEG = 0.3
_SMOOTH_TAILS = 4000
_TREND_DEG_PER_ORDER = 4


@dataclass(frozen=True)
class Feature:
    kind: Literal["clump", "gap"]
    distance_deg: float
    contrast: float
    """The density over the smooth trend's."""
    local_sigma: float
    false_alarm_probability: float
    """How often a smooth tail shows one of this kind so strong, anywhere along its length."""


def find_features(
    strip: Strip, width_deg: float, density: float, false_alarm: float, rng: np.random.Generator
) -> list[Feature]:
    strip = strip.between(0, strip.along.max() - _END_MARGIN_DEG)
    template = strip.template(width_deg)
    weight = template / strip.noise(density * template)
    bins = (strip.along / _BIN_DEG).astype(int)
    information = np.bincount(bins, weight * template)
    seen = information > 0.02 * information.max(initial=0)
    if seen.sum() < 10:
        return []
    information, centres = information[seen], (np.flatnonzero(seen) + 0.5) * _BIN_DEG

    # These matrices take the bins' weighted sums to the trend, and to the windows' residuals.
    order = 1 + min(int(seen.sum() * _BIN_DEG / _TREND_DEG_PER_ORDER), 3)
    basis = np.polynomial.legendre.legvander(
        2 * (centres - centres[0]) / np.ptp(centres) - 1, order
    )
    to_trend = basis @ np.linalg.solve(basis.T * information @ basis, basis.T)
    offsets = centres[:, np.newaxis] - centres
    windows = np.vstack([np.exp(-0.5 * (offsets / each) ** 2) for each in _WINDOWS_DEG])
    to_residuals = windows - windows * information @ to_trend

    observed = np.bincount(bins, weight * strip.stars)[seen]
    trend = to_trend @ observed
    tail_stars = np.interp(strip.along, centres, trend) * template
    variance, third = (
        np.bincount(bins, weight**power * strip.noise(tail_stars, power))[seen] for power in (2, 3)
    )
    noise = np.sqrt(to_residuals**2 @ variance)
    sigma = to_residuals @ observed / noise
    # Gamma deviates carry the skew of a sum of weighted stars.
    shape = 4 * variance**3 / third**2
    draws = (rng.gamma(shape, size=(_SMOOTH_TAILS, len(shape))) - shape) * np.sqrt(variance / shape)
    by_chance = draws @ to_residuals.T / noise

    expected = windows @ (information * np.maximum(trend, 1e-9))
    places, scales = np.tile(centres, len(_WINDOWS_DEG)), np.repeat(_WINDOWS_DEG, len(centres))
    features = []
    kinds: tuple[tuple[Literal["clump", "gap"], int], ...] = (("clump", 1), ("gap", -1))
    for kind, sign in kinds:
        records, left = np.max(sign * by_chance, axis=1), sign * sigma
        while True:
            best = int(np.argmax(left))
            chance = (1 + np.sum(records >= left[best])) / (1 + _SMOOTH_TAILS)
            if chance > false_alarm:
                break
            contrast = 1 + sigma[best] * noise[best] / expected[best]
            features.append(Feature(kind, places[best], contrast, left[best], chance))
            left[np.abs(places - places[best]) < 1.5 * (scales + scales[best])] = -np.inf
    return sorted(features, key=lambda feature: feature.distance_deg)
