"""Readying measurements for a network: filling their gaps, and scaling them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from skysieve.arrays import Bools, Floats, Ints

_SQUASH_SPREADS = 5
_FILLING_ROUNDS = 3


@dataclass(frozen=True)
class Scaling:
    mean: Floats
    deviation: Floats

    @classmethod
    def of(cls, features: Floats) -> Self:
        """Measure (rows, features), which must be finite."""
        deviation = features.std(axis=0, dtype=np.float64)
        return cls(features.mean(axis=0, dtype=np.float64), np.where(deviation > 0, deviation, 1))

    @classmethod
    def robust(cls, features: Floats) -> Self:
        """Scale by each column's median, and the half-width of its central 68%."""
        low, median, high = np.quantile(features, [0.16, 0.5, 0.84], axis=0)
        spread = np.where(high > low, (high - low) / 2, features.std(axis=0))
        # A constant column still has the spread of its rounding errors.
        return cls(median, np.maximum(spread, 1e-3))

    @classmethod
    def by_quartiles(cls, features: Floats, least_spread: float) -> Self:
        """Scale by each column's median and interquartile range, which suits a narrow core."""
        low, median, high = np.quantile(features, [0.25, 0.5, 0.75], axis=0)
        return cls(median, np.maximum(high - low, least_spread))

    def __call__(self, features: Floats) -> Floats:
        centred = np.subtract(features, self.mean, dtype=np.float32)
        scaled: Floats = np.divide(centred, self.deviation, dtype=np.float32)
        return scaled


def squash(scaled: Floats) -> Floats:
    """Keep wild values distinct from ordinary ones, yet unable to saturate every neuron."""
    squashed: Floats = _SQUASH_SPREADS * np.arcsinh(scaled / _SQUASH_SPREADS)
    return squashed


def missing_patterns(values: Floats) -> Iterator[tuple[Bools, Ints]]:
    """Yield each set of known columns that occurs in (rows, columns), and the rows that have it."""
    known = np.isfinite(values)
    whole = known.all(axis=1)
    if whole.any():
        yield np.ones(values.shape[1], bool), np.flatnonzero(whole)
    if len(rows := np.flatnonzero(~whole)):
        rows = rows[np.lexsort(known[rows].T)]
        starts = np.flatnonzero(np.diff(known[rows], axis=0).any(axis=1)) + 1
        for alike in np.split(rows, starts):
            yield known[alike[0]], alike


@dataclass(frozen=True)
class Imputer:
    """A Gaussian over all of an object's measurements, which says what its gaps could hold."""

    mean: Floats
    covariance: Floats

    @classmethod
    def fit(cls, values: Floats, least_variance: float = 0) -> Self:
        """Measure (rows, columns), which must be finite. `completions` needs a least variance."""
        covariance = np.cov(values.T) + least_variance * np.eye(values.shape[1])
        return cls(values.mean(axis=0, dtype=np.float64), covariance)

    @classmethod
    def fit_with_gaps(cls, values: Floats, least_variance: float) -> Self:
        """As `fit`, for rows of which few are whole, by filling their gaps and fitting in turn."""
        filled = np.where(np.isnan(values), np.nanmean(values, axis=0), values)
        for _ in range(_FILLING_ROUNDS):
            filled = cls.fit(filled, least_variance).filled(values)
        return cls.fit(filled, least_variance)

    def _regressions(self, values: Floats) -> Iterator[tuple[Bools, Ints, Floats]]:
        """Yield each pattern with gaps, its rows, and the slopes from its known columns to them."""
        for known, rows in missing_patterns(values):
            if not known.all():
                inverse = np.linalg.pinv(self.covariance[np.ix_(known, known)], hermitian=True)
                yield known, rows, inverse @ self.covariance[np.ix_(known, ~known)]

    def filled(self, values: Floats) -> Floats:
        """Return a copy in which each gap is its linear regression on the row's other values."""
        expected = np.copy(values)
        for known, rows, slopes in self._regressions(values):
            offsets = values[np.ix_(rows, known)] - self.mean[known]
            expected[np.ix_(rows, ~known)] = self.mean[~known] + offsets @ slopes
        return expected

    def completions(self, values: Floats, count: int) -> Iterator[Floats]:
        """Yield `count` filled copies of `values`, which together span what the gaps could hold."""
        # Every row gets the same draws, so its estimate does not depend on its place.
        draws = np.random.default_rng(0).standard_normal((count, values.shape[1]))
        draws = (draws - draws.mean(axis=0)) / draws.std(axis=0)
        expected, shifts = self.filled(values), np.zeros((count, *values.shape), values.dtype)
        for known, rows, slopes in self._regressions(values):
            by_unknown = self.covariance[~known]
            root = np.linalg.cholesky(by_unknown[:, ~known] - by_unknown[:, known] @ slopes)
            gaps = np.flatnonzero(~known)
            shifts[:, rows[:, np.newaxis], gaps] = (draws[:, gaps] @ root.T)[:, np.newaxis]
        for shift in shifts:
            yield expected + shift
