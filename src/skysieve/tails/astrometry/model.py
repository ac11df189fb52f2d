"""A cluster and its field, in motion, parallax, colour, magnitude and radius."""

from dataclasses import dataclass

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.stars import Stars
from skysieve.sky.projection import Projection
from skysieve.tails.astrometry.gaussians import GaussianMixture
from skysieve.tails.astrometry.measurements import ASTROMETRY, PHOTOMETRY, AstrometricStars
from skysieve.tails.astrometry.motion import ClusterMotion, Placed
from skysieve.tails.density import DensityByMagnitude

# Bounds the memory that the covariances take.
_BATCH_STARS = 50_000
# A few Gaussians only outline a sequence, so their word counts for no more than this either way.
_ROUGH_RATIOS = (0.05, 30)


@dataclass(frozen=True)
class FieldPopulation:
    """The field's stars, whose magnitudes, colours, motions and parallaxes go together."""

    mixture: GaussianMixture

    def log_densities(self, stars: AstrometricStars) -> tuple[Floats, Floats]:
        """Return the colour's density given the magnitude, and the astrometry's given both.

        A photometric ratio can multiply one made from the second, and nothing counts twice.
        """
        magnitude, photometry, *_, whole = self.mixture.log_densities(
            stars.values, stars.covariance
        )
        return photometry - magnitude, whole - photometry


@dataclass(frozen=True)
class MovingCluster:
    centre: Projection
    colour: tuple[str, ...]
    motion: ClusterMotion
    field: FieldPopulation
    sequence: GaussianMixture | None
    """The members' magnitudes and colours, roughly. It picks the stars that the networks learn."""
    density: DensityByMagnitude
    """Of the stars that have motions."""
    mean_errors: Floats
    """Statistical."""
    squared_dispersion_error: float
    """NaN if the stars have no errors."""
    has_parallax: bool

    def ratio(self, stars: Stars, drift_mas_yr: Floats | float = 0.0) -> Floats:
        """Return the cluster's density over the field's, in astrometry. It is 1 with none."""
        return np.asarray(self._ratios(stars, drift_mas_yr)[0])

    def rough_membership(self, stars: Stars) -> Floats:
        """Return each star's chance of being a member, before any network is trained."""
        radius = np.hypot(*self.centre.to_plane(stars.ra, stars.dec))
        odds = self.density.odds(radius, stars.cut_mag) * self._ratios(stars, 0.0).prod(axis=0)
        return np.asarray(odds / (1 + odds))

    def _ratios(self, stars: Stars, drift_mas_yr: Floats | float) -> Floats:
        ratios, drift = np.empty((2, len(stars))), np.broadcast_to(drift_mas_yr, len(stars))
        for start in range(0, len(stars), _BATCH_STARS):
            rows = slice(start, start + _BATCH_STARS)
            measured = AstrometricStars.of(stars[rows], self.colour)
            colour, astrometry = self.field.log_densities(measured)
            own = self.motion.compare(Placed.around(self.centre, measured), drift[rows])
            any_known = measured.known[ASTROMETRY].any(axis=0)
            ratios[0, rows] = as_ratio((own.log_density - astrometry) * any_known)
            ratios[1, rows] = rough_ratio(self.sequence, measured, colour)
        return ratios


def as_ratio(log_ratio: Floats) -> Floats:
    """The limits keep products of ratios within single precision, and decide no membership."""
    return np.asarray(np.exp(np.clip(log_ratio, -40, 25)))


def rough_ratio(
    sequence: GaussianMixture | None, stars: AstrometricStars, field_log_density: Floats
) -> Floats:
    """Return the cluster's density over the field's in colour, at each star's magnitude."""
    if sequence is None:
        return np.ones(len(stars))
    magnitude, photometry = sequence.log_densities(*stars.part(PHOTOMETRY))
    return np.asarray(np.clip(as_ratio(photometry - magnitude - field_log_density), *_ROUGH_RATIOS))
