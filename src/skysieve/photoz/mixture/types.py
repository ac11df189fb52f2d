"""Early and late types as two overlapping populations, found with no labels and no redshifts.

Each population is a multivariate Student's t. With Gaussians, one of the two is drawn away to
cover the galaxies whose photometry is poor.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.network.inputs import missing_patterns
from skysieve.network.losses import sigmoid

# The likelihood of SDSS model colours peaks between 3 and 4.
_DEGREES_OF_FREEDOM = 4
_MOST_STEPS, _TOLERANCE = 300, 1e-6
_LEAST_VARIANCE = 1e-6


@dataclass(frozen=True)
class TypeMixture:
    """The first axis of each array is (late, early)."""

    shares: Floats
    centres: Floats
    scatters: Floats

    @classmethod
    def fit(cls, traits: Floats, redness: Floats) -> Self:
        """Fit finite (galaxies, traits) by expectation-maximisation. Early is the redder type."""
        traits = traits.astype(np.float64)
        redder = np.argsort(np.argsort(redness, kind="stable")) >= len(redness) / 2
        membership = np.stack([~redder, redder]).astype(np.float64)
        # Starting without the wildest rows keeps them from shaping the first scatter matrices.
        low, high = np.quantile(traits, [0.01, 0.99], axis=0)
        trust = np.where(((traits >= low) & (traits <= high)).all(axis=1), 1, 1e-6)
        likelihood = -np.inf
        for _ in range(_MOST_STEPS):
            model = cls._from_weights(traits, membership, membership * trust)
            logs, distances = model._log_densities(traits, np.ones(traits.shape[1], bool))
            total = np.logaddexp(*logs)
            membership = np.exp(logs - total)
            trust = (_DEGREES_OF_FREEDOM + traits.shape[1]) / (_DEGREES_OF_FREEDOM + distances)
            previous, likelihood = likelihood, total.mean()
            if abs(likelihood - previous) < _TOLERANCE:
                break
        order = np.argsort([np.average(redness, weights=row) for row in membership * trust])
        return cls(model.shares[order], model.centres[order], model.scatters[order])

    @classmethod
    def _from_weights(cls, traits: Floats, membership: Floats, weights: Floats) -> Self:
        floor = _LEAST_VARIANCE * np.eye(traits.shape[1])
        return cls(
            membership.mean(axis=1),
            np.stack([np.average(traits, axis=0, weights=row) for row in weights]),
            np.stack([np.cov(traits.T, aweights=row, ddof=0) + floor for row in weights]),
        )

    def _log_densities(self, traits: Floats, known: Bools) -> tuple[Floats, Floats]:
        """Return each type's log density, less a constant, and squared Mahalanobis distance."""
        roots = np.linalg.cholesky(self.scatters[:, known][:, :, known])
        offsets = traits[:, known].T - self.centres[:, known, np.newaxis]
        distances = np.square(np.linalg.inv(roots) @ offsets).sum(axis=1)
        heights = np.log(self.shares) - np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        power = (_DEGREES_OF_FREEDOM + known.sum()) / 2
        return heights[:, np.newaxis] - power * np.log1p(distances / _DEGREES_OF_FREEDOM), distances

    def p_early(self, traits: Floats) -> Floats:
        """Return the probability of the early type from whichever traits are known, or NaN."""
        probability = np.full(len(traits), np.nan, np.float32)
        for known, rows in missing_patterns(traits):
            if known.any():
                late, early = self._log_densities(traits[rows], known)[0]
                probability[rows] = sigmoid(early - late)
        return probability
