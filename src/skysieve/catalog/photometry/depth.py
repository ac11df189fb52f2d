"""The magnitude range to keep: the paper's where it fits, else one from the star counts."""

import numpy as np

from skysieve.arrays import Floats, Ints
from skysieve.catalog.photometry.magnitudes import VALID_MAGS

PAPER_RANGE = (14.0, 22.0)
# SDSS's counts of point sources peak near r = 22.5, so only a peak past this is a deeper survey.
_DEEPER_THAN_SDSS = 23.25
_BIN_MAG = 0.25
_EDGES = np.arange(VALID_MAGS[0], VALID_MAGS[1] + 2 * _BIN_MAG, _BIN_MAG)
_FEWEST_STARS = 200


def count_magnitudes(mags: Floats) -> Ints:
    """Return a histogram that can be summed over batches. Bins include their faint edge."""
    bins = np.ceil((mags[np.isfinite(mags)] - _EDGES[0]) / _BIN_MAG).astype(int) - 1
    return np.bincount(bins.clip(0, len(_EDGES) - 2), minlength=len(_EDGES) - 1)


def _peak(counts: Ints) -> float:
    return float(_EDGES[np.argmax(np.convolve(counts, [1, 2, 1], mode="same")) + 1])


def _completeness_limit(counts: Ints) -> float:
    """Where the catalogue was cut off, or else half a magnitude brighter than its peak."""
    last = int(np.searchsorted(np.cumsum(counts), 0.999 * counts.sum()))
    if counts[max(last - 1, 0) : last + 1].max() >= 0.6 * counts.max():
        return float(_EDGES[last + 1])
    return _peak(counts) - 0.5


def magnitude_range(
    counts: Ints, band: str, bright: float | None, faint: float | None
) -> tuple[float, float]:
    """Fill in the limits that the user left open."""
    enough = counts.sum() >= _FEWEST_STARS
    if bright is None:
        bright = PAPER_RANGE[0]
        if enough and counts[_EDGES[1:] <= bright].sum() > counts.sum() / 4:
            bright = float(_EDGES[np.flatnonzero(counts)[0]])
    if faint is None:
        fits = not enough or (band == "r" and _peak(counts) < _DEEPER_THAN_SDSS)
        faint = PAPER_RANGE[1] if fits else _completeness_limit(counts)
    return bright, faint
