"""Clumps and gaps along a tail, against what a smooth tail shows by chance."""

from collections.abc import Callable, Iterable

import numpy as np

from skysieve.arrays import Floats
from skysieve.tails.tail import Feature
from skysieve.tails.tracing.strip import Strip

# Two pixels, and finer than the narrowest window.
_BIN_DEG = 0.1
# Gaussian sigmas: a feature as long as a typical tail is wide, and one over twice that.
_WINDOWS_DEG = (0.15, 0.35)
# The tail's fading end would pass for a gap.
_END_MARGIN_DEG = 0.3
# A chance of 1% then rests on 40 simulated tails.
_SMOOTH_TAILS = 4000
# Keeps the trend too stiff to absorb a feature.
_TREND_DEG_PER_ORDER = 4
# At most one feature to a degree, which leaves the trend enough bins.
_BINS_PER_FEATURE = 10


def _by_chance(variance: Floats, third: Floats, rng: np.random.Generator) -> Floats:
    """Draw the noise of many tails. Gamma deviates carry the skew of a sum of weighted stars."""
    shape = 4 * variance**3 / third**2
    deviates = rng.gamma(shape, size=(_SMOOTH_TAILS, len(shape))) - shape
    return np.asarray(deviates * np.sqrt(variance / shape))


def find_features(
    strip: Strip, width_deg: float, density: float, false_alarm: float, rng: np.random.Generator
) -> list[Feature]:
    """Scan a tail's pixels."""
    strip = strip.between(0, strip.along.max() - _END_MARGIN_DEG)
    template = strip.template(width_deg)
    weight = template / strip.noise(density * template)
    bins = (strip.along / _BIN_DEG).astype(int)
    information = np.bincount(bins, weight * template)
    seen = information > 0.02 * information.max(initial=0)
    centres = (np.flatnonzero(seen) + 0.5) * _BIN_DEG
    observed = np.bincount(bins, weight * strip.stars)[seen]

    def noise(densities: Floats) -> Iterable[Floats]:
        tail_stars = np.interp(strip.along, centres, densities) * template
        return (np.bincount(bins, weight**n * strip.noise(tail_stars, n))[seen] for n in (2, 3))

    return scan_features(
        centres, observed, information[seen], noise, _WINDOWS_DEG, density, false_alarm, rng
    )


def scan_features(
    centres: Floats,
    observed: Floats,
    information: Floats,
    noise: Callable[[Floats], Iterable[Floats]],
    windows_deg: tuple[float, ...],
    density: float,
    false_alarm: float,
    rng: np.random.Generator,
) -> list[Feature]:
    """Take the strongest feature into the model, and look again, until chance explains the rest.

    Left in the residuals, a strong clump would drag the trend up and fake a gap beside it. A bin
    is expected to show its density times its `information`. `noise` gives the second and third
    cumulants of that, for the bins' densities.
    """
    if len(centres) < _BINS_PER_FEATURE:
        return []
    order = 1 + min(int(len(centres) * _BIN_DEG / _TREND_DEG_PER_ORDER), 3)
    trend = np.polynomial.legendre.legvander(
        2 * (centres - centres[0]) / np.ptp(centres) - 1, order
    )
    offsets = centres[:, np.newaxis] - centres
    windows = np.vstack([np.exp(-0.5 * (offsets / each) ** 2) for each in windows_deg])
    places, scales = np.tile(centres, len(windows_deg)), np.repeat(windows_deg, len(centres))
    free = np.ones(len(windows), bool)
    found: dict[int, tuple[float, float]] = {}
    while True:
        basis = np.column_stack([trend, windows[list(found)].T])
        to_terms = np.linalg.solve(basis.T * information @ basis, basis.T)
        terms = to_terms @ observed
        if not free.any() or len(found) >= len(centres) // _BINS_PER_FEATURE:
            break
        variance, third = noise(basis @ terms)
        to_sigma = windows[free] - windows[free] * information @ basis @ to_terms
        to_sigma /= np.sqrt(to_sigma**2 @ variance)[:, np.newaxis]
        sigma, simulated = to_sigma @ observed, _by_chance(variance, third, rng) @ to_sigma.T
        chance, strength, sign = min(
            (
                (1 + np.sum(np.max(sign * simulated, axis=1) >= peak)) / (1 + _SMOOTH_TAILS),
                -peak,
                sign,
            )
            for sign, peak in ((1, sigma.max()), (-1, -sigma.min()))
        )
        if chance > false_alarm:
            break
        best = int(np.flatnonzero(free)[np.argmax(sign * sigma)])
        found[best] = -strength * sign, chance
        free &= np.abs(places - places[best]) > 1.5 * (scales + scales[best])

    smooth = np.interp(places, centres, np.maximum(trend @ terms[: order + 1], 0.05 * density))
    features = [
        Feature(
            "clump" if signed_sigma > 0 else "gap",
            float(places[window]),
            max(1 + float(height / smooth[window]), 0),
            abs(float(signed_sigma)),
            float(chance),
        )
        for (window, (signed_sigma, chance)), height in zip(
            found.items(), terms[order + 1 :], strict=True
        )
    ]
    return sorted(features, key=lambda feature: feature.distance_deg)
