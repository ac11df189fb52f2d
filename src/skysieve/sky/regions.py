"""Which region owns a position. Every position has at most one owner."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from skysieve.arrays import Bools, Floats, Ints
from skysieve.sky.projection import separation_deg

if TYPE_CHECKING:
    from skysieve.config.catalog import RegionBox

OUTSIDE = -1
# Strips this narrow share out any field evenly, so tiles need no knowledge of the footprint.
STRIP_DEG = 0.02
_EDGE_TOLERANCE_DEG = 1e-10


def wrap_ra(ra: Floats) -> Floats:
    """Return right ascensions from 0 up to, and never equal to, 360."""
    if not ((ra < 0) | (ra >= 360)).any():
        return ra
    wrapped = ra % 360
    return np.where(wrapped == 360, 0.0, wrapped)


@dataclass(frozen=True)
class Box:
    """An RA/Dec box that includes its edges. It runs east from `west`, across RA 0 if need be."""

    west: float
    width: float
    south: float
    north: float

    @classmethod
    def from_edges(cls, ra: tuple[float, float], dec: tuple[float, float]) -> "Box":
        span = ra[1] - ra[0]
        return cls(ra[0] % 360, min(span, 360) if span > 0 else span % 360 or 360, *dec)

    def contains(self, ra: Floats, dec: Floats) -> Bools:
        east_of_edge = wrap_ra(ra - (self.west - _EDGE_TOLERANCE_DEG))
        in_ra = east_of_edge <= self.width + 2 * _EDGE_TOLERANCE_DEG
        return in_ra & (dec >= self.south) & (dec <= self.north)


@dataclass(frozen=True)
class Cone:
    ra: float
    dec: float
    radius_deg: float

    @property
    def box(self) -> Box:
        """The least box that holds it."""
        dec, radius = self.dec, self.radius_deg
        if abs(dec) + radius >= 90:
            return Box(0, 360, max(dec - radius, -90), min(dec + radius, 90))
        reach = math.asin(math.sin(math.radians(radius)) / math.cos(math.radians(dec)))
        reach = math.degrees(reach)
        return Box((self.ra - reach) % 360, 2 * reach, dec - radius, dec + radius)

    def contains(self, ra: Floats, dec: Floats) -> Bools:
        return separation_deg(self.ra, self.dec, ra, dec) <= self.radius_deg


@dataclass(frozen=True)
class Regions:
    """Named boxes, of which the first listed owns an overlap, or RA strips dealt in turn."""

    names: tuple[str, ...]
    boxes: tuple[Box, ...] | None = None
    within: Cone | None = None
    """No region owns a position outside this."""

    @classmethod
    def from_boxes(cls, boxes: Mapping[str, "RegionBox"]) -> "Regions":
        return cls(tuple(boxes), tuple(Box.from_edges(box.ra, box.dec) for box in boxes.values()))

    @classmethod
    def tiles(cls, count: int) -> "Regions":
        return cls(tuple(f"tile-{index + 1:0{len(str(count))}}" for index in range(count)))

    def owners(self, ra: Floats, dec: Floats) -> Ints:
        """Return each position's index into `names`, or OUTSIDE. RA must be wrapped."""
        owners: Ints
        if self.boxes is None:
            owners = np.nan_to_num(ra / STRIP_DEG).astype(np.int16) % np.int16(len(self.names))
            owners[np.isnan(ra + dec)] = OUTSIDE
        else:
            owners = np.full(len(ra), OUTSIDE, np.int16)
            for index, box in reversed(list(enumerate(self.boxes))):
                owners[box.contains(ra, dec)] = index
        if self.within:
            owners[~self.within.contains(ra, dec)] = OUTSIDE
        return owners
