"""How a cluster's members are spread in proper motion and parallax."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from skysieve.arrays import Floats
from skysieve.sky.projection import Projection
from skysieve.tails.astrometry.gaussians import solve
from skysieve.tails.astrometry.measurements import ASTROMETRY, AstrometricStars

KMS_PER_MAS_YR_KPC = 4.74047
# Blends and binaries scatter this many times as far as the other members.
_OUTLIER_WIDTH = 2.5
_MOST_OUTLIERS = 0.4
# What few members cannot fix stays near the values of `usual_spreads`, which count as this many.
_PRIOR_STARS = np.array([1.0, 5, 5, 5])
_USUAL_OUTLIERS, _PRIOR_OUTLIER_STARS = 0.03, 20
# One factor rescales bright and faint stars' errors alike, and may leave either 10% out. That is
# this share of their variance, which in a distant cluster would pass for a dispersion.
_VARIANCE_DOUBT = 0.2


class Residuals(NamedTuple):
    """Each star against the cluster."""

    log_density: Floats
    outlier: Floats
    """The chance that it is an outlier, if it is a member."""
    inverse: Floats
    pull: Floats
    """The inverse covariance, and its product with the star's offset."""


@dataclass(frozen=True)
class Placed:
    """What stays fixed about some stars while a cluster's motion is fitted."""

    stars: AstrometricStars
    radius_deg: Floats
    design: Floats
    """Turns `ClusterMotion.mean` into each star's pmra, pmdec and parallax: (3, 4, stars)."""

    @classmethod
    def around(cls, centre: Projection, stars: AstrometricStars) -> Self:
        design = np.zeros((3, 4, len(stars)))
        design[:2, :3], design[2, 3] = stars.perspective(centre), 1
        return cls(stars, np.hypot(*centre.to_plane(stars.ra, stars.dec)), design)


@dataclass(frozen=True)
class ClusterMotion:
    mean: Floats
    """At the centre: pmra, pmdec, the radial velocity in mas/yr, and the catalogue's parallax."""
    spreads: Floats
    """Factors on four terms of a member's covariance: the dispersion squared at the half-number
    radius, the depth, and the star's own errors at the centre and far out."""
    outliers: Floats
    """Their share of the members, at the centre and far out."""
    half_radius_deg: float

    @classmethod
    def start(cls, astrometry: Floats, half_radius_deg: float) -> Self:
        mean = np.insert(astrometry, 2, 0)
        return cls(mean, usual_spreads(mean[3]), np.full(2, _USUAL_OUTLIERS), half_radius_deg)

    def _plummer(self, placed: Placed) -> Floats:
        """A Plummer sphere's surface density is the square of this."""
        return np.asarray(1 / (1 + np.square(placed.radius_deg / self.half_radius_deg)))

    def _crowding(self, placed: Placed) -> Floats:
        """Return the weights of the centre's values and the outskirts', which add up to 1."""
        inner = self._plummer(placed) ** 2
        return np.array([inner, 1 - inner])

    def expected(self, placed: Placed) -> Floats:
        return np.asarray(np.einsum("ijn,j->in", placed.design, self.mean))

    def _terms(self, placed: Placed) -> Floats:
        plummer, crowding = self._plummer(placed), self._crowding(placed)
        expected = self.expected(placed)
        # The dispersion falls outward as in a Plummer sphere.
        dispersion = np.diag([1.0, 1, 0])[..., None] * np.sqrt(2 * plummer)
        # A star on the near side has a larger parallax, and a larger motion in proportion.
        depth = expected[:, None] * expected * np.radians(self.half_radius_deg) ** 2 / plummer
        errors = placed.stars.part(ASTROMETRY)[1] * self._both_known(placed)
        return np.array([dispersion, depth, errors * crowding[0], errors * crowding[1]])

    @staticmethod
    def _both_known(placed: Placed) -> Floats:
        known = placed.stars.known[ASTROMETRY].astype(float)
        return np.asarray(known[:, None] * known)

    def compare(self, placed: Placed, drift_mas_yr: Floats | float = 0.0) -> Residuals:
        """`drift_mas_yr` is a further spread in motion, for stars that have left the cluster."""
        values, errors = placed.stars.part(ASTROMETRY)
        covariance = np.tensordot(self.spreads, self._terms(placed), 1)
        covariance += np.diag([1.0, 1, 0])[..., None] * np.square(drift_mas_yr)
        covariance += errors * (1 - self._both_known(placed))
        inverse, pull, squares, logs = solve(covariance, values - self.expected(placed))
        share, squared = self.outliers @ self._crowding(placed), squares.sum(axis=0)
        wide = np.log(share) - squared / (2 * _OUTLIER_WIDTH**2)
        wide -= placed.stars.known[ASTROMETRY].sum(axis=0) * np.log(_OUTLIER_WIDTH)
        both = np.logaddexp(np.log1p(-share) - squared / 2, wide)
        return Residuals(both - logs.sum(axis=0) / 2, np.exp(wide - both), inverse, pull)

    def improved(
        self, placed: Placed, now: Residuals, members: Floats, radial: tuple[float, float]
    ) -> Self:
        """Take one step up the likelihood. `radial` is a prior on mean[2], and its sigma."""
        trust = members * _trust(now)
        normal = self._normal(placed, now, trust, radial[1])
        gradient = np.einsum("ijn,in->j", placed.design, now.pull * trust)
        gradient[2] += (radial[0] - self.mean[2]) / radial[1] ** 2

        terms = self._terms(placed)
        seen = np.tensordot(terms, now.pull[:, None] * now.pull * trust, 3) * self.spreads
        freedom = np.tensordot(terms, now.inverse * members, 3) * self.spreads
        has_errors = members @ placed.stars.has_errors > members.sum() / 2
        prior = _PRIOR_STARS if has_errors else np.append(_PRIOR_STARS[:2], [1, 1])
        spreads = (self.spreads * seen + prior * usual_spreads(self.mean[3])) / (freedom + prior)
        if has_errors:  # Stated errors may be too small, but are never too large.
            spreads[2:] = np.maximum(spreads[2:], 1)

        crowding = self._crowding(placed)
        outliers = self.outliers[:, None] * crowding
        ordinary = crowding - outliers
        outliers, ordinary = (
            each / each.sum(axis=0) @ (members * chance)
            for each, chance in ((outliers, now.outlier), (ordinary, 1 - now.outlier))
        )
        share = (outliers + _USUAL_OUTLIERS * _PRIOR_OUTLIER_STARS) / (
            outliers + ordinary + _PRIOR_OUTLIER_STARS
        )
        mean = self.mean + np.linalg.solve(normal, gradient)
        return replace(self, mean=mean, spreads=spreads, outliers=np.minimum(share, _MOST_OUTLIERS))

    @staticmethod
    def _normal(placed: Placed, now: Residuals, trust: Floats, radial_sigma: float) -> Floats:
        weighted = np.einsum("ikn,kjn->ijn", now.inverse * trust, placed.design)
        normal = np.einsum("ijn,ikn->jk", placed.design, weighted)
        return np.asarray(normal + np.diag([0, 0, radial_sigma**-2, 0]))

    def errors(
        self, placed: Placed, membership: Floats, counts: Floats, radial_sigma: float
    ) -> tuple[Floats, float]:
        """Return the statistical errors of `mean`, and the error of the dispersion squared.

        Doubt about which stars are members lowers the information, as in Louis (1982).
        """
        now = self.compare(placed)
        trust, members = _trust(now), membership * counts
        normal = self._normal(placed, now, members * trust, radial_sigma)
        scores = np.einsum("ijn,in->jn", placed.design, now.pull)
        doubt = (1 - membership) * trust**2
        doubt += now.outlier * (1 - now.outlier) * (1 - _OUTLIER_WIDTH**-2) ** 2
        lost = (scores * members * doubt) @ scores.T
        # With a handful of members the loss is itself noisy, and could exceed the whole.
        kept = np.maximum(1 - lost.diagonal() / normal.diagonal(), 0.25)
        mean_errors = np.sqrt(np.linalg.inv(normal).diagonal() / kept)

        products = np.einsum("ikn,tkjn->tijn", now.inverse, self._terms(placed))
        information = np.einsum("tijn,sjin->ts", products * members * membership, products) / 2
        information += np.diag(np.append(1e-9, _PRIOR_STARS[1:] / 2 / self.spreads[1:] ** 2))
        # What the dispersion squared would gain, if it had to stand in for the errors' variance.
        mimicked = information[0, 2:] @ self.spreads[2:] / information[0, 0]
        statistical = np.sqrt(np.linalg.inv(information)[0, 0])
        return mean_errors, float(np.hypot(statistical, _VARIANCE_DOUBT * mimicked))


def _trust(now: Residuals) -> Floats:
    return 1 - now.outlier * (1 - _OUTLIER_WIDTH**-2)


def usual_spreads(parallax: float) -> Floats:
    """A dispersion of 0.5 km/s or 0.05 mas/yr, a Plummer sphere's depth, and errors 10% low."""
    dispersion = max(0.5 * parallax / KMS_PER_MAS_YR_KPC, 0.05)
    return np.array([dispersion**2, 0.5, 1.1**2, 1.1**2])
