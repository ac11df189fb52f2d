"""Small Gaia-like fields around a Plummer sphere, for studies of membership."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from skysieve.simulate.stars.gaia.globular import MovingCentre
from skysieve.simulate.stars.gaia.milky_way import field_per_deg2, galactic_field
from skysieve.simulate.stars.gaia.observing import GaiaSky, as_catalog, with_light
from skysieve.simulate.stars.gaia.sequences import GLOBULAR, THIN_DISC
from skysieve.simulate.stars.gaia.space import Patch, sky_axes
from skysieve.sky.projection import Projection

_OPEN, _GLOBULAR = THIN_DISC.power_law(0.1), GLOBULAR.power_law(0.3)
_OPEN_WITHIN_KPC = 2.5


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
        radius = Projection(self.ra, self.dec).distance_deg(stars["ra"], stars["dec"])
        stars = stars.assign(crowding=np.exp(-radius / self.half_radius_deg))
        sky = GaiaSky.draw(rng, offset_mas=0)
        stars = sky.measured(stars[radius < self.radius_deg], rng, self.core_error_factor)
        stars[["pmra", "pmdec", "parallax"]] += self.systematics * rng.normal(
            0, [0.025, 0.025, 0.02]
        )
        stars = as_catalog(stars, rng)
        colour = stars.pop("phot_bp_mean_mag") - stars.pop("phot_rp_mean_mag")
        return stars.assign(bp_rp=colour, is_member=stars["component"] == "cluster")

    def _cluster(self, rng: np.random.Generator) -> pd.DataFrame:
        centre = MovingCentre(
            self.ra, self.dec, self.distance_kpc, self.pmra, self.pmdec, self.radial_velocity_kms
        )
        scaled = (rng.uniform(0, 0.995, self.members) ** (-2 / 3) - 1) ** -0.5
        directions = rng.normal(size=(3, self.members))
        size_kpc = self.distance_kpc * np.radians(self.half_radius_deg)
        offsets = size_kpc * scaled * directions / np.linalg.norm(directions, axis=0)
        # Normalised so that `dispersion_kms` is what is seen at the half-number radius.
        stars = centre.stars_at(offsets, 1.27 * self.dispersion_kms / (1 + scaled**2) ** 0.25, rng)
        sequence = _OPEN if self.distance_kpc < _OPEN_WITHIN_KPC else _GLOBULAR
        return with_light(stars, sequence, rng).assign(component="cluster")

    def _field(self, rng: np.random.Generator) -> pd.DataFrame:
        """The Galaxy's own stars in this direction, but `field_stars` of them."""
        patch, plane = Patch(self.ra, self.dec, 2 * self.radius_deg), Projection(self.ra, self.dec)
        natural = np.pi * self.radius_deg**2 * field_per_deg2(sky_axes([self.ra], [self.dec])[0])[0]
        stars = galactic_field(patch, (1.5 * self.field_stars + 100) / natural, rng)
        stars = stars[patch.covers(stars)].sample(self.field_stars, random_state=rng)
        shrink = np.where(rng.random(len(stars)) < self.window, 0.25, 1)
        x, y = plane.to_plane(stars["ra"].to_numpy(), stars["dec"].to_numpy())
        ra, dec = plane.to_sky(shrink * x, shrink * y)
        return stars.assign(ra=ra, dec=dec)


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
