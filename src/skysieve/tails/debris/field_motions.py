"""The field's astrometry, given a star's magnitude, colour and place on the sky."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logsumexp, softmax

from skysieve.arrays import Floats
from skysieve.sky.frame import StreamFrame
from skysieve.tails.astrometry.gaussians import GaussianMixture, solve
from skysieve.tails.astrometry.measurements import ASTROMETRY, AstrometricStars

_STARS_EACH, _MOST_COMPONENTS = 600, 20
MOST_FIELD_STARS = 40_000
# Steps of expectation-maximisation. One that ignores the errors is fifty times quicker.
_PLAIN_STEPS, _DECONVOLVING_STEPS, _SKY_STEPS = 150, 4, 2
# These show whether the errors help.
_TRIAL_STARS = 6000
# In magnitude, colour, mas/yr and mas: where the components start.
_LEAST_SPREAD = np.array([0.5, 0.1, 1, 1, 0.2])
# Each change across the sky is held back as by this many stars that show none.
_PRIOR_STARS = 10.0
# A long strip gets one more power of phi1 for each such stretch.
_DEG_PER_POWER = 15.0
_BLOCK_STARS = 512


def in_frame(stars: AstrometricStars, frame: StreamFrame) -> AstrometricStars:
    """Take the motions along the frame's axes, which do not swing around a pole as RA's do."""
    rotation = frame.motion_rotation(stars.ra, stars.dec)
    values, covariance = stars.values.copy(), stars.covariance.copy()
    values[2:4] = np.einsum("ijn,jn->in", rotation, values[2:4])
    half = np.einsum("ijn,jkn->ikn", rotation, covariance[2:4, 2:4])
    covariance[2:4, 2:4] = np.einsum("ikn,jkn->ijn", half, rotation)
    return replace(stars, values=values, covariance=covariance)


@dataclass(frozen=True)
class FieldMotions:
    """A mixture of Gaussians whose shares and mean motions are polynomials in phi1 and phi2."""

    frame: StreamFrame
    ranges_deg: Floats
    """The least and greatest phi1 and phi2, shaped (2, 2)."""
    mixture: GaussianMixture
    shifts: Floats
    """Shaped (astrometric variables, components, terms)."""
    log_shares: Floats
    """Shaped (components, terms)."""
    deconvolved: bool
    """Whether each star's errors add to the Gaussians. If not, they hold the usual errors."""

    @classmethod
    def fit(cls, stars: AstrometricStars, frame: StreamFrame) -> Self:
        """The stars are in random order and `in_frame`. They may be chosen by their photometry."""
        count = int(np.clip(len(stars) / _STARS_EACH, 1, _MOST_COMPONENTS))
        ranges = np.quantile(frame.from_sky(stars.ra, stars.dec), [0, 1], axis=1)
        none = np.zeros((4, count, len(_sky_terms(stars[:1], frame, ranges))))
        plain = cls(frame, ranges, _plain_mixture(stars, count), none[:3], none[3], False)
        if not stars.known[ASTROMETRY].any():
            return plain
        # Stated errors help where they differ from star to star, and harm where they are wrong.
        taught, tried = stars[: 2 * _TRIAL_STARS], stars[-_TRIAL_STARS:]
        deconvolved = plain._deconvolving(taught, _DECONVOLVING_STEPS)
        model = plain
        if deconvolved.log_density(tried).mean() > plain.log_density(tried).mean():
            model = deconvolved._deconvolving(stars, _DECONVOLVING_STEPS)
        for _ in range(_SKY_STEPS):
            model = model._following_sky(stars)
        return model

    def _deconvolving(self, stars: AstrometricStars, steps: int) -> Self:
        mixture = self.mixture
        for _ in range(steps):
            mixture = mixture.improved(stars.values, stars.covariance, np.ones(len(stars)))
        return replace(self, mixture=mixture, deconvolved=True)

    def log_density(self, stars: AstrometricStars) -> Floats:
        """A photometric ratio can multiply a ratio to this, and nothing counts twice."""
        result = -0.5 * np.log(np.einsum("ii...->i...", stars.part(ASTROMETRY)[1])).sum(axis=0)
        sky = _sky_terms(stars, self.frame, self.ranges_deg)
        measured = np.flatnonzero(stars.known[ASTROMETRY].any(axis=0))
        for start in range(0, len(measured), _BLOCK_STARS):
            rows = measured[start : start + _BLOCK_STARS]
            logs = self._compare(stars[rows], sky[:, rows])[2]
            result[rows] = logsumexp(logs[-1], axis=0) - logsumexp(logs[1], axis=0)
        return np.asarray(result)

    def _compare(self, stars: AstrometricStars, sky: Floats) -> tuple[Floats, Floats, Floats]:
        offsets = stars.values[:, None] - self.mixture.means[..., None]
        offsets[ASTROMETRY] -= self.shifts @ sky
        errors = stars.covariance * (self.deconvolved | ~stars.known)
        total = self.mixture.covariances[..., None] + errors[:, :, None]
        inverse, pull, squares, logs = solve(total, offsets)
        shares = np.log(self.mixture.shares)[:, None] + self.log_shares @ sky
        return inverse, pull, shares - 0.5 * np.cumsum(squares + logs, axis=0)

    def _following_sky(self, stars: AstrometricStars) -> Self:
        """Take one Newton step in each polynomial, as if the others were right."""
        sky = _sky_terms(stars, self.frame, self.ranges_deg)
        gradients, weights = np.empty((2, 4, len(self.log_shares), len(stars)))
        for start in range(0, len(stars), _BLOCK_STARS):
            rows = slice(start, start + _BLOCK_STARS)
            inverse, pull, logs = self._compare(stars[rows], sky[:, rows])
            owned = softmax(logs[-1], axis=0)
            due = softmax(np.log(self.mixture.shares)[:, None] + self.log_shares @ sky[:, rows], 0)
            gradients[..., rows] = [*(owned * pull[ASTROMETRY]), owned - due]
            weights[..., rows] = [*(owned * np.einsum("ii...->i...", inverse)[ASTROMETRY]), due]
        stiffness = np.ones(weights.shape[:2])
        stiffness[:3] = 1 / np.einsum("iik->ik", self.mixture.covariances)[ASTROMETRY]
        stiffness = _PRIOR_STARS * stiffness[..., None]
        now = np.concatenate([self.shifts, self.log_shares[None]])
        normal = weights @ (sky[:, None] * sky).reshape(-1, len(stars)).T
        normal = normal.reshape(*now.shape, -1) + stiffness[..., None] * np.eye(len(sky))
        now += np.linalg.solve(normal, (gradients @ sky.T - stiffness * now)[..., None])[..., 0]
        return replace(self, shifts=now[:3], log_shares=now[3])


def _sky_terms(stars: AstrometricStars, frame: StreamFrame, ranges_deg: Floats) -> Floats:
    low, high = ranges_deg[..., None]
    places = np.array(frame.from_sky(stars.ra, stars.dec))
    x, y = np.clip(2 * (places - low) / (high - low + 1e-9) - 1, -1, 1)
    power = 2 + int((high - low)[0, 0] / _DEG_PER_POWER / 2)
    along = np.polynomial.legendre.legvander(x, power).T
    return np.vstack([along, y * along[:-1], 1.5 * y**2 - 0.5])


def _plain_mixture(stars: AstrometricStars, count: int) -> GaussianMixture:
    """Fit the values as they were measured, to the stars that lack none of the usual ones."""
    start = GaussianMixture.start(stars.values, stars.known, count, _LEAST_SPREAD)
    usual = stars.known.mean(axis=1) > 0.5
    middle, scale = start.means[:, :1], np.sqrt(start.prior_variances)[:, None]
    values = (stars.values - middle)[:, stars.known[usual].all(axis=0)] * usual[:, None] / scale
    # A Gaussian's logarithm is linear in these, so each half of a step is one matrix product.
    values = np.vstack([values, np.ones(values.shape[1])])
    rows, columns = np.triu_indices(len(values))
    products = (values[rows] * values[columns]).astype("f4")
    means = ((start.means - middle) / scale).T
    covariances = (start.covariances / (scale * scale.T)[..., None]).transpose(2, 0, 1)
    shares, moments = start.shares, np.empty((len(means), len(values), len(values)))
    for _ in range(_PLAIN_STEPS):
        offsets = np.concatenate([np.eye(5) + 0 * covariances, -means[..., None]], axis=2)
        forms = -0.5 * offsets.transpose(0, 2, 1) @ np.linalg.solve(covariances, offsets)
        forms[:, -1, -1] += np.log(shares) - np.linalg.slogdet(covariances)[1] / 2
        logs = (forms[:, rows, columns] * (2 - (rows == columns))).astype("f4") @ products
        logs -= logs.max(axis=0)
        owned = np.exp(np.maximum(logs, -30, out=logs), out=logs)
        moments[:, rows, columns] = moments[:, columns, rows] = (
            owned / owned.sum(axis=0) @ products.T
        )
        counts = moments[:, -1, -1] + 1e-9
        shares, means = (counts + 0.5) / (counts + 0.5).sum(), moments[:, :-1, -1] / counts[:, None]
        scatter = moments[:, :-1, :-1] - means[:, None] * moments[:, :-1, -1:]
        # One star of the whole sample's spread keeps a component from collapsing.
        covariances = (scatter + np.eye(5)) / (counts + 1)[:, None, None]
    covariances = covariances.transpose(1, 2, 0) * (scale * scale.T)[..., None]
    return replace(start, shares=shares, means=middle + means.T * scale, covariances=covariances)
