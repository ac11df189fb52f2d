"""The Lambert azimuthal equal-area plane about a point, and angles on the sphere.

Plane coordinates are in degrees, x to the east and y to the north. Areas are true solid angles.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from skysieve.arrays import Floats


@dataclass(frozen=True)
class Projection:
    ra: float
    dec: float

    def to_plane(self, ra: ArrayLike, dec: ArrayLike) -> tuple[Floats, Floats]:
        lon, lat = np.radians(np.subtract(ra, self.ra)), np.radians(dec)
        sin0, cos0 = np.sin(np.radians(self.dec)), np.cos(np.radians(self.dec))
        sin_lat, cos_lat = np.sin(lat), np.cos(lat)
        meridional = cos_lat * np.cos(lon)
        cos_distance = sin0 * sin_lat + cos0 * meridional
        scale = np.degrees(np.sqrt(2 / np.maximum(1 + cos_distance, 1e-12)))
        return scale * cos_lat * np.sin(lon), scale * (cos0 * sin_lat - sin0 * meridional)

    def to_sky(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        east, north = np.radians(x), np.radians(y)
        squared = np.minimum(east**2 + north**2, 4)
        shrink, up = np.sqrt(1 - squared / 4), 1 - squared / 2
        east, north = east * shrink, north * shrink
        sin0, cos0 = np.sin(np.radians(self.dec)), np.cos(np.radians(self.dec))
        meridional, polar = up * cos0 - north * sin0, up * sin0 + north * cos0
        ra = (self.ra + np.degrees(np.arctan2(east, meridional))) % 360
        return ra, np.degrees(np.arctan2(polar, np.hypot(east, meridional)))

    def distance_deg(self, ra: ArrayLike, dec: ArrayLike) -> Floats:
        """Return the angle from the centre."""
        return separation_deg(self.ra, self.dec, ra, dec)


def separation_deg(ra1: ArrayLike, dec1: ArrayLike, ra2: ArrayLike, dec2: ArrayLike) -> Floats:
    half_lon = np.radians(np.subtract(ra2, ra1)) / 2
    half_lat = np.radians(np.subtract(dec2, dec1)) / 2
    cosines = np.cos(np.radians(dec1)) * np.cos(np.radians(dec2))
    haversine = np.sin(half_lat) ** 2 + cosines * np.sin(half_lon) ** 2
    angle: Floats = np.degrees(2 * np.arcsin(np.sqrt(np.minimum(haversine, 1))))
    return angle


def position_angle_deg(x: float, y: float) -> float:
    """Return the direction of a plane offset, east of north."""
    return float(np.degrees(np.arctan2(x, y)) % 360)


def compass_name(position_angle: float) -> str:
    names = ("north", "north-east", "east", "south-east", "south", "south-west", "west")
    return (*names, "north-west")[round(position_angle / 45) % 8]
