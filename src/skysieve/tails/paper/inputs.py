"""The networks' inputs: a star's magnitudes, with missing ones estimated from the rest."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.stars import Stars

# Missing magnitudes are estimated from the complete stars, which must not be a rare kind.
_LEAST_COMPLETE_SHARE = 0.25


def usable_bands(*groups: Stars) -> tuple[str, ...]:
    """Drop the emptiest bands until enough stars of each group have all that remain."""
    bands = list(groups[0].bands)
    while len(bands) > 1:
        known = [np.isfinite(magnitudes(group, tuple(bands))) for group in groups]
        worst = min(known, key=lambda each: each.all(axis=1).mean())
        if worst.all(axis=1).mean() >= _LEAST_COMPLETE_SHARE:
            break
        del bands[int(np.argmin(worst.sum(axis=0)))]
    return tuple(bands)


def magnitudes(stars: Stars, bands: tuple[str, ...]) -> Floats:
    """Return a copy of these bands, shaped (stars, bands)."""
    return np.stack([stars.mag(band) for band in bands]).T


@dataclass(frozen=True)
class FilledMagnitudes:
    """The bands that the networks see, and how they vary together."""

    bands: tuple[str, ...]
    mean: Floats
    covariance: Floats

    @classmethod
    def of(cls, stars: Stars, bands: tuple[str, ...]) -> Self:
        mags = magnitudes(stars, bands).astype(np.float64)
        complete = mags[np.isfinite(mags).all(axis=1)]
        return cls(bands, complete.mean(axis=0), np.atleast_2d(np.cov(complete.T)))

    def __call__(self, stars: Stars) -> Floats:
        """Return finite magnitudes. A missing one is its linear regression on the star's others."""
        mags = magnitudes(stars, self.bands)
        incomplete = np.flatnonzero(np.isnan(mags).any(axis=1))
        patterns = np.isnan(mags[incomplete]) @ (1 << np.arange(len(self.bands)))
        for pattern in np.unique(patterns):
            rows = incomplete[patterns == pattern]
            lost = np.isnan(mags[rows[0]])
            known = ~lost
            inverse = np.linalg.pinv(self.covariance[np.ix_(known, known)], hermitian=True)
            slopes = inverse @ self.covariance[np.ix_(known, lost)]
            offsets = mags[np.ix_(rows, known)] - self.mean[known]
            mags[np.ix_(rows, lost)] = self.mean[lost] + offsets @ slopes
        return mags
