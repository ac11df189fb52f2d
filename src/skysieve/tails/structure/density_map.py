"""A map of stars per square arcminute that shows both a cluster's core and its outskirts."""

import numpy as np

from skysieve.arrays import Floats
from skysieve.sky.grid import Grid
from skysieve.sky.images import SkyImage
from skysieve.sky.smoothing import gaussian, ratio
from skysieve.tails.field import Field

_PIXELS_A_SIDE = 180
# Each pixel is smoothed over about this many stars, which leaves it a noise of 15%.
_KERNEL_STARS = 22
_KERNELS_PIXELS = 0.7 * 1.5 ** np.arange(10)


def density_map(field: Field, x: Floats, y: Floats, half_deg: float) -> SkyImage:
    """Map stars at plane positions, smoothing more where they are fewer. Holes are NaN."""
    half = _PIXELS_A_SIDE // 2
    grid = Grid(field.grid.ra, field.grid.dec, half_deg / half, half, half, 2 * half, 2 * half)
    counts = grid.sum(grid.index(x, y))
    east, north = np.broadcast_arrays(*grid.centres())
    sky = field.core_grid.lookup(field.core_coverage, east, north)
    total, weights = np.zeros(grid.shape), np.zeros(grid.shape)
    for sigma in _KERNELS_PIXELS:
        mean = gaussian(counts, sigma) + 1e-9
        weight = np.exp(-2 * np.log(2 * np.pi * sigma**2 * mean / _KERNEL_STARS) ** 2) + 1e-200
        total += weight * ratio(mean, gaussian(sky, sigma), 0)
        weights += weight
    density = total / weights / (3600 * grid.pixel_area_deg2)
    return SkyImage(grid, np.where(sky > 0, density, np.nan), "stars", "arcmin-2")
