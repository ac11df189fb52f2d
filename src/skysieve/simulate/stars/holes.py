"""Patches of sky in which a simulated catalogue has no sources."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skysieve.arrays import Bools, Floats


@dataclass(frozen=True)
class Holes:
    """In degrees. x and y are plane offsets, or RA and Dec near the equator."""

    circles: Floats
    """Rows of x, y and radius: around bright stars."""
    boxes: Floats
    """Rows of least and greatest x, then y: runs of lost frames."""
    distance: Callable[..., Floats] = lambda x0, y0, x, y: np.hypot(x - x0, y - y0)

    def spare(self, x: Floats, y: Floats) -> Bools:
        """Whether each point is outside every hole."""
        spared = np.ones(len(x), bool)
        west, east, south, north = x.min(), x.max(), y.min(), y.max()
        for x0, y0, radius in self.circles.tolist():
            half_width = 1.1 * radius  # Enough for RA up to a declination of 24 deg.
            if west - half_width < x0 < east + half_width and south - radius < y0 < north + radius:
                near = np.flatnonzero(abs(x - x0) < half_width)
                spared[near] &= self.distance(x0, y0, x[near], y[near]) > radius
        for left, right, bottom, top in self.boxes.tolist():
            if left < east and right > west and bottom < north and top > south:
                spared &= (x < left) | (x > right) | (y < bottom) | (y > top)
        return spared
