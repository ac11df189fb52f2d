"""The Milky Way's tides, in MWPotential2014 (Bovy 2015, ApJS 216, 29).

Positions are Galactocentric kiloparsecs, and velocities are in km/s.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.integrate import solve_ivp
from scipy.special import gammainc

from skysieve.arrays import Floats

GALAXY = "MWPotential2014 (Bovy 2015)"
_G = 4.30092e-6  # kpc (km/s)^2 per solar mass.
# The model's own Sun, and its circular speed there.
_SUN_KPC, _CIRCULAR_KMS = 8.0, 220.0
# Schoenrich, Binney & Dehnen (2010) for the motion, and Bennett & Bovy (2019) for the height.
_SUN_PECULIAR_KMS, _SUN_HEIGHT_PC = (11.1, 12.24, 7.25), 20.8
# The bulge's, disc's and halo's parts of the pull at the Sun.
_SHARES = np.array([0.05, 0.60, 0.35])


def _unscaled_pulls(position: Floats) -> Floats:
    """Return the accelerations of the bulge, the disc and the halo, each in its own unit."""
    x, y, z = position
    radius, height = np.sqrt(x * x + y * y + z * z), np.hypot(z, 0.28)
    bulge = gammainc(1.5 - 1.8 / 2, (radius / 1.9) ** 2)  # A power of -1.8, cut off at 1.9 kpc.
    halo = np.log1p(radius / 16) - radius / (16 + radius)  # NFW, with a scale of 16 kpc.
    disc = np.array([x, y, z * (3 + height) / height])  # Miyamoto-Nagai, of 3 by 0.28 kpc.
    disc /= (x * x + y * y + (3 + height) ** 2) ** 1.5
    return -np.array([bulge * position / radius**3, disc, halo * position / radius**3])


_SCALES = -_SHARES * _CIRCULAR_KMS**2 / _SUN_KPC / _unscaled_pulls(np.r_[_SUN_KPC, 0, 0])[:, 0]


def acceleration(position: Floats) -> Floats:
    return np.asarray(_SCALES @ _unscaled_pulls(position))


def _galactocentric() -> Any:
    import astropy.units as u
    from astropy.coordinates import Galactocentric

    return Galactocentric(
        galcen_distance=_SUN_KPC * u.kpc,
        galcen_v_sun=np.add(_SUN_PECULIAR_KMS, (0, _CIRCULAR_KMS, 0)) * u.km / u.s,
        z_sun=_SUN_HEIGHT_PC * u.pc,
    )


def _flow(_: float, state: Floats) -> Floats:
    return np.asarray(np.r_[state[3:], acceleration(state[:3])])


@dataclass(frozen=True)
class Orbit:
    """One point of an orbit, which fixes the rest."""

    position: Floats
    velocity: Floats

    @classmethod
    def observed(
        cls, ra: float, dec: float, distance_kpc: float, pmra: float, pmdec: float, speed_kms: float
    ) -> "Orbit":
        import astropy.units as u  # Slow to import, and only a cluster with an orbit needs it.
        from astropy.coordinates import ICRS

        seen = ICRS(
            ra=ra * u.deg,
            dec=dec * u.deg,
            distance=distance_kpc * u.kpc,
            pm_ra_cosdec=pmra * u.mas / u.yr,
            pm_dec=pmdec * u.mas / u.yr,
            radial_velocity=speed_kms * u.km / u.s,
        ).transform_to(_galactocentric())
        return cls(seen.cartesian.xyz.to_value("kpc"), seen.velocity.d_xyz.to_value("km/s"))

    @property
    def radius_kpc(self) -> float:
        return float(np.linalg.norm(self.position))

    def jacobi_radius_pc(self, mass_msun: float) -> float | None:
        """Return King's (1962) radius, or None where the tide squeezes and does not stretch."""
        outward, step = self.position / self.radius_kpc, 1e-4 * self.radius_kpc
        far, near = (acceleration(self.position + side * step * outward) for side in (1, -1))
        spin_squared = np.sum(np.cross(outward, self.velocity) ** 2) / self.radius_kpc**2
        tide = spin_squared + (far - near) @ outward / (2 * step)
        return float(1000 * np.cbrt(_G * mass_msun / tide)) if tide > 0 else None

    def on_sky(self, length_kpc: float) -> Floats:
        """Return RA, Dec, pmra, pmdec and distance, over about that length of path either way."""
        import astropy.units as u
        from astropy.coordinates import ICRS, CartesianDifferential, CartesianRepresentation

        # Near apocentre a cluster is slow, but soon falls as fast as this.
        times = np.linspace(0, length_kpc / max(float(np.linalg.norm(self.velocity)), 150), 100)
        past, future = (
            solve_ivp(_flow, t[[0, -1]], np.r_[self.position, self.velocity], t_eval=t, rtol=1e-6).y
            for t in (-times, times)
        )
        path = np.hstack([past[:, :0:-1], future])
        speeds = CartesianDifferential(path[3:] * u.km / u.s)
        places = CartesianRepresentation(path[:3] * u.kpc, differentials=speeds)
        sky = _galactocentric().realize_frame(places).transform_to(ICRS())
        motions = (each.to_value(u.mas / u.yr) for each in (sky.pm_ra_cosdec, sky.pm_dec))
        return np.array([sky.ra.deg, sky.dec.deg, *motions, sky.distance.kpc])

    def last_pericentre(self) -> "Orbit | None":
        """Return the latest closest approach to the Galaxy's centre, if the cluster has had one."""

        def approach(_: float, state: Floats) -> float:
            return float(state[:3] @ state[3:])

        approach.terminal, approach.direction = True, -1  # type: ignore[attr-defined]
        path = solve_ivp(
            _flow,
            (0, -13),  # The unit, a kiloparsec at 1 km/s, is 0.98 Gyr.
            np.r_[self.position, self.velocity],
            events=approach,
            rtol=1e-6,
        )
        return Orbit(*np.split(path.y[:, -1], 2)) if path.status == 1 else None
