"""Plausible values for missing measurements, given the ones that a galaxy has."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from skysieve.arrays import Floats
from skysieve.photoz.mixture.types import missing_patterns


@dataclass(frozen=True)
class Imputer:
    """A Gaussian over all of a galaxy's measurements."""

    mean: Floats
    covariance: Floats

    @classmethod
    def fit(cls, values: Floats) -> Self:
        covariance = np.cov(values.T) + 1e-6 * np.eye(values.shape[1])
        return cls(values.mean(axis=0, dtype=np.float64), covariance)

    def completions(self, values: Floats, count: int) -> Iterator[Floats]:
        """Yield `count` filled copies of `values`, which together span what the gaps could hold."""
        # Every galaxy gets the same draws, so its estimate does not depend on its row.
        draws = np.random.default_rng(0).standard_normal((count, values.shape[1]))
        draws = (draws - draws.mean(axis=0)) / draws.std(axis=0)
        expected, shifts = values.copy(), np.zeros((count, *values.shape), values.dtype)
        for known, rows in missing_patterns(values):
            by_known, by_unknown = self.covariance[known], self.covariance[~known]
            slopes = np.linalg.solve(by_known[:, known], by_known[:, ~known])
            gaps = (rows[:, np.newaxis], np.flatnonzero(~known))
            expected[gaps] = (
                self.mean[~known] + (values[rows][:, known] - self.mean[known]) @ slopes
            )
            root = np.linalg.cholesky(by_unknown[:, ~known] - by_unknown[:, known] @ slopes)
            shifts[:, *gaps] = (draws[:, ~known] @ root.T)[:, np.newaxis]
        for shift in shifts:
            yield expected + shift
