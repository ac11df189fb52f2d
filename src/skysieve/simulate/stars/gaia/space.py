"""Between the sky and space. Vectors are (3, stars), in kpc and km/s, along ICRS axes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skysieve.arrays import Bools, Floats
from skysieve.simulate.stars.area import Area, HoleKind, Holes
from skysieve.sky.frame import StreamFrame, local_axes
from skysieve.sky.projection import Projection
from skysieve.tails.astrometry.motion import KMS_PER_MAS_YR_KPC

# Galactocentric, with x away from the Sun's side, y along the rotation and z to the north pole.
SUN_KPC = np.array([[-8.2], [0], [0.02]])
SUN_KMS = np.array([[11.1], [245.0], [7.3]])
# A patch is laid out on the equator, where `Area` and `Holes` hold, and then rotated.
_LAYOUT = Projection(180, 0)
_CELLS = 4000
_HOLES_PER_DEG2 = 0.04


def sky_axes(ra: ArrayLike, dec: ArrayLike) -> Floats:
    """Return the unit vectors outward, east and north."""
    return np.roll(local_axes(*np.broadcast_arrays(ra, dec)), 1, axis=0)


def direction_of(vectors: Floats) -> tuple[Floats, Floats]:
    x, y, z = vectors
    return np.degrees(np.arctan2(y, x)) % 360, np.degrees(np.arctan2(z, np.hypot(x, y)))


_CENTRE, _POLE = sky_axes(266.404988, -28.936178)[0], sky_axes(192.859481, 27.128251)[0]
TO_GALACTIC = np.array([_CENTRE, np.cross(_POLE, _CENTRE), _POLE])


def seen_from_the_sun(position: Floats, velocity: Floats) -> pd.DataFrame:
    """Return the noise-free place and motion of stars, from their heliocentric vectors."""
    ra, dec = direction_of(position)
    distance = np.linalg.norm(position, axis=0)
    pmra, pmdec = (sky_axes(ra, dec)[1:] * velocity).sum(axis=1) / (KMS_PER_MAS_YR_KPC * distance)
    truth = {"true_pmra": pmra, "true_pmdec": pmdec, "true_modulus": 5 * np.log10(100 * distance)}
    return pd.DataFrame({"ra": ra, "dec": dec} | truth)


def modulus_to_kpc(modulus: ArrayLike) -> Floats:
    return np.asarray(10 ** (np.asarray(modulus) / 5 - 2))


@dataclass(frozen=True)
class Patch:
    """A strip of sky or a cone, with a longitude along it and a latitude across it, in degrees."""

    ra: float
    dec: float
    length_deg: float
    breadth_deg: float | None = None
    """Without it, the patch is a cone whose diameter is `length_deg`."""
    position_angle_deg: float = 90.0
    """The direction in which the longitude rises at the middle."""

    @cached_property
    def rotation(self) -> Floats:
        """Turns vectors along the patch's own axes into ICRS."""
        return StreamFrame.through(self.ra, self.dec, self.position_angle_deg).axes.T.copy()

    @cached_property
    def _area(self) -> Area:
        return Area.around(_LAYOUT, self.length_deg, self.breadth_deg or self.length_deg)

    def directions(self, along: ArrayLike, across: ArrayLike) -> Floats:
        return np.asarray(self.rotation @ sky_axes(along, across)[0])

    def coordinates(self, ra: ArrayLike, dec: ArrayLike) -> tuple[Floats, Floats]:
        """Return the longitude, from -180 to 180, and the latitude."""
        along, across = direction_of(self.rotation.T @ sky_axes(ra, dec)[0])
        return (along + 180) % 360 - 180, across

    def cells(self) -> tuple[Floats, Floats, float]:
        """Return the centres and the side of small squares that cover the patch."""
        sides = self.length_deg, self.breadth_deg or self.length_deg
        side = float(np.sqrt(np.prod(sides) / _CELLS))
        along, across = np.meshgrid(*(np.arange(side - s, s + side, 2 * side) / 2 for s in sides))
        return along.ravel(), across.ravel(), side

    def draw_holes(self, rng: np.random.Generator) -> Holes:
        """Return holes, in the layout's coordinates. None is within a degree of the middle."""
        expected = _HOLES_PER_DEG2 * self.length_deg * (self.breadth_deg or self.length_deg)
        circles = HoleKind(rng.poisson(expected), 1.0, lambda n: rng.uniform(0.05, 0.3, n))
        boxes = HoleKind(rng.poisson(expected / 4), 1.6, lambda n: rng.uniform(0.2, 0.6, n))
        return Holes.draw(self._area, _LAYOUT, circles, boxes, rng)

    def covers(self, stars: pd.DataFrame, holes: Holes | None = None) -> Bools:
        along, across = self.coordinates(stars["ra"].to_numpy(), stars["dec"].to_numpy())
        along += _LAYOUT.ra
        if self.breadth_deg:
            inside = self._area.contains(along, across)
        else:
            inside = _LAYOUT.distance_deg(along, across) < self.length_deg / 2
        return inside & holes.spare(along, across) if holes and inside.any() else inside
