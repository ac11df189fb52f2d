"""A stream's coordinates: phi1 along a great circle, and phi2 across it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from skysieve.arrays import Floats
from skysieve.storage import Record


def unit_vectors(ra_deg: ArrayLike, dec_deg: ArrayLike) -> Floats:
    ra, dec = np.broadcast_arrays(np.radians(ra_deg), np.radians(dec_deg))
    return np.array([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)])


def local_axes(ra_deg: ArrayLike, dec_deg: ArrayLike) -> Floats:
    """Return the unit vectors to the east, to the north and outward."""
    ra, dec = np.radians(ra_deg), np.radians(dec_deg)
    sin, cos, sin_dec, cos_dec = np.sin(ra), np.cos(ra), np.sin(dec), np.cos(dec)
    east, north = (-sin, cos, 0 * ra), (-sin_dec * cos, -sin_dec * sin, cos_dec)
    return np.array([east, north, (cos_dec * cos, cos_dec * sin, sin_dec)])


def angles_deg(vectors: Floats) -> tuple[Floats, Floats]:
    """Return the longitude, from -180 to 180, and the latitude."""
    x, y, z = vectors
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arcsin(np.clip(z, -1, 1)))


@dataclass(frozen=True)
class StreamFrame(Record):
    axes: Floats
    """Its rows are the ICRS unit vectors of the origin, of phi1 = 90 deg, and of the pole."""

    @classmethod
    def through(cls, ra: float, dec: float, position_angle_deg: float) -> Self:
        """Put the origin at a point, with phi1 rising toward an angle east of north."""
        east, north, outward = local_axes(ra, dec)
        angle = np.radians(position_angle_deg)
        forward = np.sin(angle) * east + np.cos(angle) * north
        return cls(np.array([outward, forward, np.cross(outward, forward)]))

    def turned(self, angle_deg: float) -> Self:
        """Turn about the origin, from phi1 toward phi2."""
        cos, sin = np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))
        return type(self)(np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]]) @ self.axes)

    def place(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Return phi1 and phi2 of `unit_vectors`."""
        return angles_deg(np.tensordot(self.axes, vectors, 1))

    def from_sky(self, ra: ArrayLike, dec: ArrayLike) -> tuple[Floats, Floats]:
        return self.place(unit_vectors(ra, dec))

    def to_sky(self, phi1: ArrayLike, phi2: ArrayLike) -> tuple[Floats, Floats]:
        ra, dec = angles_deg(np.tensordot(self.axes.T, unit_vectors(phi1, phi2), 1))
        return ra % 360, dec

    def motion_rotation(self, ra: ArrayLike, dec: ArrayLike) -> Floats:
        """Return what turns (pmra, pmdec) into motions along phi1 and phi2: (2, 2, stars)."""
        east, north = np.tensordot(self.axes[2], local_axes(ra, dec)[:2], (0, 1))
        return np.asarray(np.array([[north, -east], [east, north]]) / np.hypot(east, north))

    def describe(self) -> dict[str, float]:
        """Return the pole and origin, as gala's GreatCircleICRSFrame takes them.

        The origin and `rotation_deg` are also what Astropy's SkyOffsetFrame takes.
        """
        ra, dec = angles_deg(self.axes.T)
        east, north = local_axes(ra[0], dec[0])[:2] @ self.axes[2]
        return {
            "origin_ra": float(ra[0] % 360),
            "origin_dec": float(dec[0]),
            "pole_ra": float(ra[2] % 360),
            "pole_dec": float(dec[2]),
            "rotation_deg": float(np.degrees(np.arctan2(east, north))),
        }
