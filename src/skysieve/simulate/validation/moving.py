"""Gaia-like fields around a cluster, made in three dimensions, whose members are known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from astropy import units
from astropy.coordinates import CartesianDifferential, CartesianRepresentation, SkyCoord

from skysieve.arrays import Floats
from skysieve.sky.projection import Projection
from skysieve.tails.astrometry.motion import KMS_PER_MAS_YR_KPC

_FAINT_MAG = 20.5
_ZERO_POINT_MAS = -0.017


@dataclass(frozen=True)
class MovingMock:
    """The defaults are a poor globular cluster in the halo."""

    members: int = 400
    field_stars: int = 3000
    radius_deg: float = 0.3
    half_radius_deg: float = 0.04
    ra: float = 150.0
    dec: float = 20.0
    distance_kpc: float = 12.0
    pmra: float = -2.0
    pmdec: float = -3.0
    radial_velocity_kms: float = 40.0
    dispersion_kms: float = 2.0
    core_error_factor: float = 1.5
    """How far the true errors at the centre exceed the stated ones."""
    window: float = 0.0
    """The share of field stars that a hole in the dust gathers at the centre."""
    systematics: bool = False
    """Shift every motion by a draw of 0.025 mas/yr, and every parallax by one of 0.02 mas."""

    def draw(self, seed: int) -> pd.DataFrame:
        """Return a catalogue with the archive's column names, and the truth in `is_member`."""
        rng = np.random.default_rng(seed)
        stars = pd.concat([self._cluster(rng), self._field(rng)], ignore_index=True)
        radius = Projection(self.ra, self.dec).distance_deg(*stars[["ra", "dec"]].to_numpy().T)
        count, magnitude = len(stars), stars["phot_g_mean_mag"].to_numpy()
        stated = (0.015 + 0.45 * 10 ** (0.28 * (magnitude - 20))) * rng.lognormal(
            0, 0.2, (3, count)
        )
        crowding = np.exp(-radius / self.half_radius_deg)
        correlation, noise = rng.uniform(-0.5, 0.5, count), rng.normal(size=(3, count))
        noise[1] = correlation * noise[0] + np.sqrt(1 - correlation**2) * noise[1]
        noise *= stated * (1 + (self.core_error_factor - 1) * crowding)
        shifts = self.systematics * rng.normal(0, [0.025, 0.025, 0.02]) + [0, 0, _ZERO_POINT_MAS]
        for n, name in enumerate(("pmra", "pmdec", "parallax")):
            stars[name] += noise[n] + shifts[n]
            stars[f"{name}_error"] = stated[n]
        stars["bp_rp"] += rng.normal(0, 0.01 + 0.1 * 10 ** (0.35 * (magnitude - 20)))
        stars = stars.assign(pmra_pmdec_corr=correlation, source_id=np.arange(count))
        return stars[radius < self.radius_deg].reset_index(drop=True)

    def _cluster(self, rng: np.random.Generator) -> pd.DataFrame:
        """A Plummer sphere, seen through Astropy's transformations."""
        count, kms, mas_yr = self.members, units.km / units.s, units.mas / units.yr
        centre = SkyCoord(
            self.ra * units.deg,
            self.dec * units.deg,
            self.distance_kpc * units.kpc,
            pm_ra_cosdec=self.pmra * mas_yr,
            pm_dec=self.pmdec * mas_yr,
            radial_velocity=self.radial_velocity_kms * kms,
        )
        scaled = (rng.uniform(0, 0.995, count) ** (-2 / 3) - 1) ** -0.5
        directions = rng.normal(size=(3, count))
        size_kpc = self.distance_kpc * np.radians(self.half_radius_deg)
        offsets = size_kpc * scaled * directions / np.linalg.norm(directions, axis=0)
        # Normalised so that `dispersion_kms` is what is seen at the half-number radius.
        speeds = rng.normal(size=(3, count)) * 1.27 * self.dispersion_kms / (1 + scaled**2) ** 0.25
        velocity = CartesianDifferential(centre.velocity.d_xyz[:, None] + speeds * kms)
        places = centre.cartesian.xyz[:, None] + offsets * units.kpc
        sky = SkyCoord(CartesianRepresentation(places, differentials=velocity))
        distance, modulus = sky.distance.kpc, 5 * np.log10(100 * self.distance_kpc)
        absolute = _magnitudes(count, 0.3 if modulus > 12 else 0.1, rng) - modulus
        giants = 1.0 - 0.08 * absolute
        colour = np.where(absolute < 3.2, giants, 0.6 + 0.2 * np.abs(absolute - 4))
        return pd.DataFrame(
            {
                "ra": sky.ra.deg,
                "dec": sky.dec.deg,
                "pmra": sky.pm_ra_cosdec.to_value(mas_yr),
                "pmdec": sky.pm_dec.to_value(mas_yr),
                "parallax": 1 / distance,
                "phot_g_mean_mag": absolute + 5 * np.log10(100 * distance),
                "bp_rp": colour,
                "is_member": True,
            }
        )

    def _field(self, rng: np.random.Generator) -> pd.DataFrame:
        """Dwarfs, so that the red ones are near and fast, and a few quasars."""
        count = self.field_stars
        radius = self.radius_deg * np.sqrt(rng.random(count))
        radius = np.where(rng.random(count) < self.window, radius / 4, radius)
        angle = rng.uniform(0, 2 * np.pi, count)
        ra, dec = Projection(self.ra, self.dec).to_sky(
            radius * np.sin(angle), radius * np.cos(angle)
        )
        magnitude = _magnitudes(count, 0.2, rng)
        colour = np.minimum(0.55 + rng.gamma(1.5, 0.5, count), 3.2)
        absolute = 4 + 3.6 * (colour - 0.6) + rng.normal(0, 0.5, count)
        parallax = 10 ** (2 - (magnitude - absolute) / 5)
        in_halo = rng.random(count) < 1 / (1 + (4 * parallax) ** 2)
        lag, spread = np.where(in_halo, 200, 25), np.where(in_halo, 110, 35)
        speeds = np.array([[-0.4], [-0.9]]) * lag + spread * rng.normal(size=(2, count))
        quasar = (magnitude > 18) & (rng.random(count) < 0.03)
        parallax[quasar], colour[quasar] = 0, rng.normal(0.6, 0.2, quasar.sum())
        pmra, pmdec = speeds * parallax / KMS_PER_MAS_YR_KPC
        columns = {"ra": ra, "dec": dec, "pmra": pmra, "pmdec": pmdec, "parallax": parallax}
        photometry = {"phot_g_mean_mag": magnitude, "bp_rp": colour}
        return pd.DataFrame(columns | photometry | {"is_member": False})


def _magnitudes(count: int, slope: float, rng: np.random.Generator) -> Floats:
    """Counts rise by `slope` dex a magnitude, over the ten magnitudes above the limit."""
    return np.asarray(_FAINT_MAG + np.log10(rng.uniform(10 ** (-10 * slope), 1, count)) / slope)


MOVING_MOCKS = {
    "halo": MovingMock(),
    "sparse": MovingMock(members=15, field_stars=150, radius_deg=0.08, half_radius_deg=0.012),
    "rich": MovingMock(members=5000, field_stars=1500, dispersion_kms=6, core_error_factor=2),
    "crowded": MovingMock(members=300, field_stars=8000, radius_deg=0.15, pmra=-1, pmdec=-2),
    "nearby": MovingMock(
        members=300,
        field_stars=6000,
        radius_deg=12,
        half_radius_deg=3,
        dec=70,
        distance_kpc=0.05,
        pmra=100,
        pmdec=-30,
        dispersion_kms=0.3,
        core_error_factor=1,
    ),
}
