"""The magnitude range to keep: the survey's where it fits, else one from the star counts."""

from dataclasses import dataclass

import numpy as np

from skysieve.arrays import Floats, Ints
from skysieve.catalog.photometry.magnitudes import VALID_MAGS
from skysieve.surveys import NO_LIMITS, SDSS_LIMITS

# SDSS's counts of point sources peak near r = 22.5, so only a peak past this is a deeper survey.
_DEEPER_THAN_SDSS = 23.25
_BIN_MAG = 0.25
_EDGES = np.arange(0, VALID_MAGS[1] + 2 * _BIN_MAG, _BIN_MAG)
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


def _deep_limit(counts: Ints) -> float:
    """A deep survey is whole to SDSS's limit, wherever the counts of a bright sample peak."""
    limit = max(_completeness_limit(counts), SDSS_LIMITS[1])
    return limit if counts[_EDGES[:-1] >= limit].any() else np.inf


@dataclass(frozen=True)
class MagnitudeLimits:
    """The limits in one band. Each method takes the histogram of `count_magnitudes`."""

    band: str
    asked: tuple[float | None, float | None]
    """The user's bright and faint limits."""
    usual: tuple[float, float | None]
    """The survey's. Infinite is no limit, and None is a limit from the star counts."""

    def range(self, counts: Ints) -> tuple[float, float]:
        """Fill in the limits that the user left open."""
        enough = counts.sum() >= _FEWEST_STARS
        bright, faint = self.asked
        if bright is None:
            bright = self.usual[0]
            if enough and counts[_EDGES[1:] <= bright].sum() > counts.sum() / 4:
                bright = float(_EDGES[np.flatnonzero(counts)[0]])
        if faint is None:
            faint = self.usual[1]
            if faint is None:
                faint = _deep_limit(counts) if enough else np.inf
            elif enough and np.isfinite(faint):
                fits = self.band == "r" and _peak(counts) < _DEEPER_THAN_SDSS
                faint = faint if fits else _completeness_limit(counts)
        return bright, faint

    def span(self, counts: Ints) -> tuple[float, float]:
        """Return the range, with the stars' own extreme in place of an absent limit."""
        bright, faint = self.range(counts)
        filled = np.flatnonzero(counts) if counts.any() else np.arange(len(counts))
        return (
            bright if np.isfinite(bright) else float(_EDGES[filled[0]]),
            faint if np.isfinite(faint) else float(_EDGES[filled[-1] + 1]),
        )

    def describe(self) -> str:
        """Say what the survey's limits are, before the stars are counted."""
        if self.usual == NO_LIMITS:
            return "There is no limit on magnitude."
        bright, faint = self.usual
        start = f"a bright limit of {bright:g}" if np.isfinite(bright) else "no bright limit"
        fixed = faint is not None and self.band == "r"
        end = f"is {faint:g}, unless the stars go deeper" if fixed else "comes from the star counts"
        return f"There is {start} in {self.band}. The faint limit {end}."

    def notes(self, counts: Ints) -> list[str]:
        ends = zip(("bright", "faint"), self.range(counts), self.asked, self.usual, strict=True)
        return [
            f"The {end} limit, {self.band} = {value:g}, was derived from the star counts. "
            f"Set `cuts.{end}_mag` to change it."
            for end, value, asked, usual in ends
            if asked is None and value != usual and np.isfinite(value)
        ]
