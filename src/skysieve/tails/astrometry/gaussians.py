"""Mixtures of Gaussians seen through each star's own errors (Bovy, Hogg & Roweis 2011)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skysieve.arrays import Bools, Floats

# Stars times components at a time, so that the working arrays stay in the processor's cache.
_BLOCK = 4096
# Each component is given this many stars of the whole sample's spread, so that none collapses.
_PRIOR_STARS = 2.0


def solve(covariance: Floats, offsets: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Invert many small matrices, shaped (d, d, ...), far faster than LAPACK does one by one.

    Return the inverses, their products with `offsets`, and for each variable in turn its squared
    standardised residual and log variance, given the variables before it.
    """
    size = len(offsets)
    lower, residuals = covariance.copy(), offsets.copy()
    unmixing = np.zeros_like(lower)
    for k in range(size):
        unmixing[k, k] = 1
        factors = lower[k + 1 :, k] / lower[k, k]
        lower[k + 1 :, k + 1 :] -= factors[:, None] * lower[k, k + 1 :]
        unmixing[k + 1 :, : k + 1] -= factors[:, None] * unmixing[k, : k + 1]
        residuals[k + 1 :] -= factors * residuals[k]
    variances = np.einsum("ii...->i...", lower)
    scaled = unmixing / variances[:, None]
    inverse = np.einsum("ki...,kj...->ij...", scaled, unmixing)
    pull = np.einsum("ki...,k...->i...", scaled, residuals)
    return inverse, pull, residuals**2 / variances, np.log(variances)


@dataclass(frozen=True)
class GaussianMixture:
    """Log densities leave out the powers of 2 pi, which cancel in every ratio."""

    shares: Floats
    means: Floats
    """Shaped (variables, components)."""
    covariances: Floats
    """Without the errors, shaped (variables, variables, components)."""
    prior_variances: Floats

    @classmethod
    def start(cls, values: Floats, known: Bools, components: int, least_spread: Floats) -> Self:
        """Centre the components on the first stars, which must be in random order."""
        quartiles = [
            np.quantile(each[has], [0.25, 0.5, 0.75]) if has.any() else np.zeros(3)
            for each, has in zip(values, known, strict=True)
        ]
        low, middle, high = np.transpose(quartiles)
        variances = np.maximum(0.74 * (high - low), least_spread) ** 2
        means = np.where(known, values, middle[:, None])[:, :components]
        covariances = np.repeat(np.diag(variances)[..., None], means.shape[1], axis=2)
        # One starts wide, for the rare stars that are very near or very fast.
        means[:, 0], covariances[..., 0] = middle, 25 * covariances[..., 0]
        return cls(np.full(means.shape[1], 1 / means.shape[1]), means, covariances, variances)

    def _blocks(self, count: int) -> list[slice]:
        rows = _BLOCK // len(self.shares)
        return [slice(start, start + rows) for start in range(0, count, rows)]

    def _compare(self, values: Floats, errors: Floats) -> tuple[Floats, Floats, Floats]:
        total = self.covariances[..., None] + errors[:, :, None]
        inverse, pull, squares, logs = solve(total, values[:, None] - self.means[..., None])
        terms = np.log(self.shares)[:, None] - 0.5 * np.cumsum(squares + logs, axis=0)
        return inverse, pull, terms

    def log_densities(self, values: Floats, errors: Floats) -> Floats:
        """Return in row k each star's log density of its variables 0 to k, without the rest."""
        result = np.empty_like(values)
        for rows in self._blocks(values.shape[1]):
            terms = self._compare(values[:, rows], errors[..., rows])[2]
            peak = terms.max(axis=1)
            result[:, rows] = peak + np.log(np.exp(terms - peak[:, None]).sum(axis=1))
        return result

    def improved(self, values: Floats, errors: Floats, weights: Floats) -> Self:
        """Take one step of expectation-maximisation."""
        counts = np.full(len(self.shares), 1e-9)
        first, second = np.zeros_like(self.means), np.zeros_like(self.covariances)
        for rows in self._blocks(len(weights)):
            inverse, pull, terms = self._compare(values[:, rows], errors[..., rows])
            owned = np.exp(terms[-1] - terms[-1].max(axis=0))
            owned *= weights[rows] / owned.sum(axis=0)
            counts += owned.sum(axis=1)
            first += np.einsum("ikn,kn->ik", pull, owned)
            second += np.einsum("ikn,jkn->ijk", pull * owned, pull)
            second -= np.einsum("ijkn,kn->ijk", inverse, owned)
        second -= first[:, None] * first / counts
        old = self.covariances
        scatter = counts * old + np.einsum("iak,abk,bjk->ijk", old, second, old)
        scatter = (scatter + scatter.swapaxes(0, 1)) / 2
        scatter += _PRIOR_STARS * np.diag(self.prior_variances)[..., None]
        return type(self)(
            (counts + 0.5) / (counts + 0.5).sum(),
            self.means + np.einsum("ijk,jk->ik", old, first / counts),
            scatter / (counts + _PRIOR_STARS),
            self.prior_variances,
        )
