"""The covered sky, inferred from where a catalogue has stars."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from skysieve.arrays import Bools, Floats
from skysieve.sky.grid import Grid
from skysieve.sky.projection import Projection
from skysieve.sky.smoothing import gaussian, local_plane
from skysieve.storage import Record

# Far wider than a tail, so that a tail adds little to the field's density beneath it.
_SMOOTH_DEG = 2.0


@dataclass(frozen=True)
class Overdensity:
    ra: float
    dec: float
    radius_deg: float
    excess_stars: float


@dataclass(frozen=True)
class Footprint(Record):
    """What a catalogue covers, and what is masked, whatever is being looked for."""

    grid: Grid
    """The grid of every map. It can be coarsened twofold."""
    counts: Floats
    """Stars per pixel, on the footprint."""
    coverage: Floats
    """The share of each pixel that the catalogue covers."""
    masked: Bools
    """The pixels of `overdensities`."""
    ebv: Floats
    """Mean E(B-V), or NaN where unknown."""
    covered: Bools
    """The footprint, on `grid` refined by a whole factor. Maps count only the stars on it."""
    overdensities: tuple[Overdensity, ...]

    @property
    def projection(self) -> Projection:
        return self.grid.projection

    @property
    def usable(self) -> Floats:
        """The share of each pixel that is covered and not masked."""
        return np.where(self.masked, 0, self.coverage)

    @property
    def reach_deg(self) -> float:
        """How far from the grid's centre the covered sky goes."""
        fine = self.grid.refined(len(self.covered) // self.grid.rows)
        return float(fine.radii_deg()[self.covered].max())

    def smooth_density(self, pixels: Bools) -> Floats:
        """Return the stars per square degree everywhere, as fitted to these pixels."""
        clear = self.usable * pixels
        scale = _SMOOTH_DEG / self.grid.pixel_deg
        return local_plane(self.counts * (clear > 0), clear, scale) / self.grid.pixel_area_deg2

    def covers(self, x: Floats, y: Floats) -> Bools:
        """Say which plane positions lie on the footprint."""
        fine = self.grid.refined(len(self.covered) // self.grid.rows)
        inside: Bools = fine.lookup(self.covered, x, y)
        return inside


def _dilate(image: Bools, side: int, outside: bool) -> Bools:
    dilated: Bools = ndimage.maximum_filter(image, side, mode="constant", cval=outside)
    return dilated


def find_footprint(occupied: Bools, stars_per_pixel: Floats, hole_stars: float) -> Bools:
    """Return the covered pixels. A hole is an empty square that should hold `hole_stars`.

    The pixels that touch a hole are left out too. Their stars are what stopped the hole from
    growing, so counting them would raise the density along every edge.
    """
    least = np.sqrt(hole_stars / np.maximum(stars_per_pixel, 1e-9), dtype=np.float32)
    holes = np.zeros_like(occupied)
    side, widest = 1, min(float(least.max()), max(occupied.shape))
    while True:
        if (centres := least <= side).any():
            # The margin lets a square hang over the image's edge.
            centres = np.pad(centres, side, mode="edge")
            centres &= ~_dilate(np.pad(occupied, side), side, outside=False)
            holes |= _dilate(centres, side, outside=False)[side:-side, side:-side]
        if side >= widest:
            return ~_dilate(holes, 3, outside=True)
        side += 2 * max(1, side // 6)


def rough_density(counts: Floats) -> Floats:
    """Return the stars per covered pixel, little moved by either holes or clusters."""
    sigma = 1.0
    while np.median(gaussian(counts, sigma)[counts > 0]) * 4 * np.pi * sigma**2 < 40:
        sigma *= 1.5
        if sigma > max(counts.shape):
            break
    local = gaussian(counts, sigma)
    typical = np.median(local[counts > 0])
    ordinary = local > typical / 3
    # A cluster that holds most of the stars would pass for the field.
    bright = local > 2 * typical
    if np.sum(local[bright] - typical) > counts.sum() / 2:
        ordinary &= ~bright
    density = np.full(counts.shape, typical)
    for _ in range(2):
        density = local_plane(counts * ordinary, ordinary.astype(float), 10 * sigma)
        within = (local > 0.6 * density) & (local < 1.6 * density)
        ordinary = within if within.any() else ordinary
    return np.maximum(density, typical / 10)
