"""A cluster's bound stars, and the faint envelope about them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from skysieve.arrays import Floats
from skysieve.config.tails import Cluster
from skysieve.errors import InputError
from skysieve.simulate.stars.clusters import KingCluster
from skysieve.simulate.stars.gaia.observing import FAINT_MAG, with_light
from skysieve.simulate.stars.gaia.sequences import GLOBULAR
from skysieve.simulate.stars.gaia.space import SUN_KPC, TO_GALACTIC, seen_from_the_sun, sky_axes
from skysieve.tails.astrometry.motion import KMS_PER_MAS_YR_KPC

_GRAVITY = 4.30092e-6  # kpc (km/s)^2 per solar mass.
_CIRCULAR_KMS = 230.0
_ENVELOPE_SHARE = 0.02
# At this many stars above the limit per square arcminute, the limit is 1.5 magnitudes brighter.
_CROWDED_PER_ARCMIN2 = 400


@dataclass(frozen=True)
class MovingCentre:
    ra: float
    dec: float
    distance_kpc: float
    pmra: float
    pmdec: float
    radial_velocity_kms: float

    @property
    def vectors(self) -> tuple[Floats, Floats]:
        """The heliocentric position and velocity, shaped (3, 1)."""
        axes, scale = sky_axes(self.ra, self.dec), KMS_PER_MAS_YR_KPC * self.distance_kpc
        velocity = np.array([self.radial_velocity_kms, scale * self.pmra, scale * self.pmdec])
        return self.distance_kpc * axes[0, :, None], (velocity @ axes)[:, None]

    def stars_at(
        self, offsets_kpc: Floats, dispersion_kms: Floats, rng: np.random.Generator
    ) -> pd.DataFrame:
        """The offsets are outward, east and north."""
        position, velocity = self.vectors
        return seen_from_the_sun(
            position + sky_axes(self.ra, self.dec).T @ offsets_kpc,
            velocity + dispersion_kms * rng.standard_normal(offsets_kpc.shape),
        )


@dataclass(frozen=True)
class Globular:
    centre: MovingCentre
    mass_msun: float

    @classmethod
    def near(cls, listed: Cluster, rng: np.random.Generator) -> Self:
        """Return a cluster that differs from its listed figures by their usual errors."""
        names = ("distance_kpc", "pmra", "pmdec", "radial_velocity_kms", "mass_msun")
        if absent := [name for name in names if getattr(listed, name) is None]:
            raise InputError(f"To simulate its orbit, the cluster needs {', '.join(absent)}.")
        *motion, mass = (getattr(listed, name) for name in names)
        motion = rng.normal(motion, [0.02 * motion[0], 0.025, 0.025, 0.5]).tolist()
        return cls(MovingCentre(listed.ra, listed.dec, *motion), mass)

    @property
    def profile(self) -> KingCluster:
        """It fills three quarters of its Jacobi radius, and heavier clusters have denser cores."""
        centre = self.centre
        orbit_kpc = np.linalg.norm(TO_GALACTIC @ centre.vectors[0] + SUN_KPC)
        jacobi_kpc = np.cbrt(_GRAVITY * self.mass_msun * orbit_kpc**2 / (2 * _CIRCULAR_KMS**2))
        tidal = float(60 * np.degrees(0.75 * jacobi_kpc / centre.distance_kpc))
        visible = GLOBULAR.brighter_than(FAINT_MAG - 5 * np.log10(100 * centre.distance_kpc))
        stars = float(visible * self.mass_msun / 2 / GLOBULAR.luminosity_suns)
        return KingCluster(tidal / max(11 * (self.mass_msun / 1e5) ** 0.6, 3), tidal, stars)

    @property
    def scale_kpc(self) -> float:
        """About the half-mass radius."""
        king = self.profile
        arcmin = 0.6 * np.sqrt(king.core_radius_arcmin * king.tidal_radius_arcmin)
        return float(self.centre.distance_kpc * np.radians(arcmin / 60))

    def draw(self, rng: np.random.Generator) -> pd.DataFrame:
        king = self.profile
        bound, loose = rng.poisson(king.stars * np.array([1, _ENVELOPE_SHARE]))
        # The envelope falls as the radius cubed, from half the tidal radius to 2.5 times it.
        far = king.tidal_radius_arcmin / 60 / rng.uniform(0.4, 2, loose)
        angle = rng.uniform(0, 2 * np.pi, loose)
        x, y = np.hstack([king.offsets_deg(bound, rng), far * [np.sin(angle), np.cos(angle)]])
        radius = np.hypot(x, y)
        offsets = self.centre.distance_kpc * np.radians([rng.normal(0, 0.7 * radius), x, y])
        reach = np.hypot(self.scale_kpc, np.linalg.norm(offsets, axis=0))
        stars = self.centre.stars_at(offsets, np.sqrt(_GRAVITY * self.mass_msun / 6 / reach), rng)
        return with_light(stars, GLOBULAR, rng).assign(
            component=np.repeat(["cluster", "envelope"], [bound, loose])
        )

    def crowding(self, radius_deg: Floats) -> Floats:
        """Return a number from 0 to 1, which rises with the density of the cluster's stars."""
        king = self.profile
        core, ratio = king.core_radius_arcmin, king.tidal_radius_arcmin / king.core_radius_arcmin
        per_arcmin2 = king.stars / (
            np.pi * np.log1p(ratio**2 / 9) * (core**2 + (60 * radius_deg) ** 2)
        )
        per_arcmin2 *= np.exp(-((120 * radius_deg / king.tidal_radius_arcmin) ** 2))
        return np.asarray(per_arcmin2 / (per_arcmin2 + _CROWDED_PER_ARCMIN2))
