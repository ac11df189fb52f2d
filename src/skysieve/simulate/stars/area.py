"""The sky that a scene fills: a box of pixels near the equator, and the holes in it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from skysieve.arrays import Bools, Floats, Ints
from skysieve.sky.projection import Projection, separation_deg

PIXEL_DEG = 0.05
# A run of lost frames is as wide as one of SDSS's camera columns.
_RUN_WIDTH_DEG = 2.5 / 12


@dataclass(frozen=True)
class Area:
    """Ranges in degrees, which must not cross RA 0. Images of it are indexed by `pixel_of`."""

    ra: tuple[float, float]
    dec: tuple[float, float]

    @classmethod
    def around(cls, plane: Projection, width_deg: float, height_deg: float) -> Self:
        return cls(
            (plane.ra - width_deg / 2, plane.ra + width_deg / 2),
            (plane.dec - height_deg / 2, plane.dec + height_deg / 2),
        )

    @cached_property
    def shape(self) -> tuple[int, int]:
        rows, columns = (math.ceil((high - low) / PIXEL_DEG) for low, high in (self.dec, self.ra))
        return rows, columns

    def centres(self, rows: Ints, columns: Ints) -> tuple[Floats, Floats]:
        """Return the RA and Dec of pixels."""
        return self.ra[0] + (columns + 0.5) * PIXEL_DEG, self.dec[0] + (rows + 0.5) * PIXEL_DEG

    def pixel_of(self, ra: Floats, dec: Floats) -> tuple[Ints, Ints]:
        row = ((dec - self.dec[0]) / PIXEL_DEG).astype(np.intp)
        column = ((ra - self.ra[0]) / PIXEL_DEG).astype(np.intp)
        return np.clip(row, 0, self.shape[0] - 1), np.clip(column, 0, self.shape[1] - 1)

    def contains(self, ra: Floats, dec: Floats) -> Bools:
        (west, east), (south, north) = self.ra, self.dec
        return (ra >= west) & (ra < east) & (dec >= south) & (dec < north)

    def places(
        self, count: int, avoid: Projection, clearance_deg: float, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Draw `count` positions, and return those that are clear of a plane's centre."""
        ra, dec = rng.uniform(*self.ra, count), rng.uniform(*self.dec, count)
        clear = avoid.distance_deg(ra, dec) > clearance_deg
        return ra[clear], dec[clear]


@dataclass(frozen=True)
class HoleKind:
    count: int
    clearance_deg: float
    """Those that fall this near the cluster are left out."""
    half_lengths_deg: Callable[[int], Floats]
    """Draws so many radii, or half-lengths in RA."""


@dataclass(frozen=True)
class Holes:
    """Patches in which the catalogue has no sources, in degrees."""

    circles: Floats
    """Rows of RA, Dec and radius: around bright stars."""
    boxes: Floats
    """Rows of least and greatest RA, then Dec: runs of lost frames."""

    @classmethod
    def draw(
        cls,
        area: Area,
        cluster: Projection,
        bright_stars: HoleKind,
        lost_frames: HoleKind,
        rng: np.random.Generator,
        fixed_circles: Sequence[tuple[float, float, float]] = (),
    ) -> Self:
        ra, dec = area.places(bright_stars.count, cluster, bright_stars.clearance_deg, rng)
        circles = np.vstack(
            [*fixed_circles, np.c_[ra, dec, bright_stars.half_lengths_deg(len(ra))]]
        )
        ra, dec = area.places(lost_frames.count, cluster, lost_frames.clearance_deg, rng)
        along, across = lost_frames.half_lengths_deg(len(ra)), _RUN_WIDTH_DEG / 2
        return cls(circles, np.c_[ra - along, ra + along, dec - across, dec + across])

    def spare(self, ra: Floats, dec: Floats) -> Bools:
        """Whether each point is outside every hole."""
        spared = np.ones(len(ra), bool)
        west, east, south, north = ra.min(), ra.max(), dec.min(), dec.max()
        for ra0, dec0, radius in self.circles.tolist():
            reach = 1.1 * radius  # Enough for RA up to a declination of 24 deg.
            if west - reach < ra0 < east + reach and south - radius < dec0 < north + radius:
                near = np.flatnonzero(abs(ra - ra0) < reach)
                spared[near] &= separation_deg(ra0, dec0, ra[near], dec[near]) > radius
        for left, right, bottom, top in self.boxes.tolist():
            if left < east and right > west and bottom < north and top > south:
                spared &= (ra < left) | (ra > right) | (dec < bottom) | (dec > top)
        return spared
