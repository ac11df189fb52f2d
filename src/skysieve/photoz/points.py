"""Single numbers that stand for a redshift distribution, which may have several peaks."""

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.photoz.distributions import (
    LEVELS,
    MEDIAN,
    densities,
    probability_below,
    quantiles_at,
)
from skysieve.photoz.metrics import DEEP_OUTLIER_LIMIT, OUTLIER_LIMIT

ODDS_LIMIT = 0.06
"""`odds` is the probability within this, times 1 + z, of `z_phot`."""

# Beyond this, times 1 + z, probability pulls no harder. SDSS's narrow distributions then give
# their mean, which has the least rms, and wide ones nearly their median, with the least NMAD.
_MOST_PULL = 0.06
_MASSES = np.diff(LEVELS).astype(np.float32)
# The intervals in the far tails hold too little to count as a peak.
_BODY = slice(int(np.argmax(_MASSES > 0.01)), -int(np.argmax(_MASSES > 0.01)))
_TROUGH_DEPTH = 0.5
# Confusing the Lyman break with the 4000 A one errs by more than this, times 1 + z. The few rows
# that risk it make up half the variance of a tomographic bin's mean redshift.
_FAR, _MOST_FAR_PROBABILITY = 0.4, 0.1


def probability_near(quantiles: Floats, centres: Floats, limit: float) -> Floats:
    """Return the probability within `limit` times 1 + z of each of (galaxies, centres)."""
    reach = limit * (1 + centres)
    low, high = (probability_below(quantiles, centres + sign * reach) for sign in (-1, 1))
    return high - low


def peak_mean(quantiles: Floats) -> Floats:
    """Return a robust mean of the likeliest peak. A mean of two would fall between them."""
    centres = quantiles[:, [MEDIAN]]
    reach = DEEP_OUTLIER_LIMIT * (1 + centres)
    wide = ((quantiles[:, [1]] < centres - reach) | (quantiles[:, [-2]] > centres + reach))[:, 0]
    spread, trials = quantiles[wide], quantiles[wide, _BODY][:, 1::2]
    chances = sum(probability_near(spread, trials, w) for w in (OUTLIER_LIMIT, DEEP_OUTLIER_LIMIT))
    best = np.take_along_axis(trials, np.argmax(chances, axis=1, keepdims=True), axis=1)
    ends = best + DEEP_OUTLIER_LIMIT * (1 + best) * np.array([-1, 1], "f4")
    low, high = probability_below(spread, ends).T[:, :, np.newaxis]
    peaks = quantiles.copy()
    peaks[wide] = quantiles_at(spread, low + (high - low) * LEVELS.astype(np.float32))
    medians = peaks[:, [MEDIAN]]
    pull = _MOST_PULL * (1 + medians)
    return distribution_mean(np.clip(peaks, medians - pull, medians + pull))


def distribution_mean(quantiles: Floats) -> Floats:
    shares = np.convolve(_MASSES, [0.5, 0.5]) / _MASSES.sum()
    # sum() adds whole rows in order, so a galaxy's result does not depend on its neighbours.
    return np.asarray(sum(quantiles.T * shares[:, np.newaxis]), np.float32)


def mode(quantiles: Floats) -> Floats:
    """Return the top of a parabola through the densest interval and its two neighbours."""
    heights, middles = np.log(densities(quantiles)), (quantiles[:, 1:] + quantiles[:, :-1]) / 2
    around = _BODY.start + np.argmax(heights[:, _BODY], axis=1, keepdims=True) + np.arange(-1, 2)
    x, y = (np.take_along_axis(values, around, axis=1).T for values in (middles, heights))
    rise, fall = np.maximum(np.diff(y, axis=0) * [[1], [-1]], 0) / np.maximum(np.diff(x.T).T, 1e-9)
    before, after = (x[:-1] + x[1:]) / 2
    return np.asarray(before + (after - before) * rise / (rise + fall + 1e-9), np.float32)


def is_ambiguous(quantiles: Floats, z_phot: Floats) -> Bools:
    """Find estimates between two peaks, with a far second peak, or more likely wrong than not."""
    density, centres = densities(quantiles), z_phot[:, np.newaxis]
    here = np.sum(quantiles[:, 1:-1] < centres, axis=1, keepdims=True)
    places = np.arange(len(_MASSES))[_BODY]
    sides = (
        density[:, _BODY].max(axis=1, where=side, initial=0)
        for side in (places < here, places > here)
    )
    trough = np.take_along_axis(density, here, axis=1)[:, 0] < _TROUGH_DEPTH * np.minimum(*sides)
    unlikely = probability_near(quantiles, centres, DEEP_OUTLIER_LIMIT)[:, 0] < 0.5
    rivalled = probability_near(quantiles, centres, _FAR)[:, 0] < 1 - _MOST_FAR_PROBABILITY
    return np.asarray(trough | unlikely | rivalled)
