"""A path on the sky, and coordinates along and across it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.spatial import cKDTree

from skysieve.arrays import Floats

_STEP_DEG = 0.05


def _on_sphere(x: Floats, y: Floats) -> Floats:
    """Lift equal-area plane degrees onto a sphere whose arcs are in degrees."""
    radius = np.degrees(1)
    squared = (x * x + y * y) / radius**2
    shrink = np.sqrt(1 - squared / 4)
    return np.stack([x * shrink, y * shrink, radius * (1 - squared / 2)], axis=-1)


@dataclass(frozen=True)
class Track:
    """Straight pieces between nodes in the equal-area plane. Distances are true angles."""

    x: Floats
    y: Floats

    @classmethod
    def arc(
        cls, position_angle_deg: float, length_deg: float, curvature_rad_per_deg: float
    ) -> Self:
        """Return a circular arc that starts at the plane's origin."""
        marks, step = np.linspace(0, length_deg, 50, endpoint=False, retstep=True)
        heading = np.radians(position_angle_deg) + curvature_rad_per_deg * marks
        return cls(*(np.append(0, np.cumsum(step * f(heading))) for f in (np.sin, np.cos)))

    def scatter(
        self, start_deg: float, per_deg: float, width_deg: float, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Draw the plane positions of an even, Gaussian tail."""
        count = rng.poisson(per_deg * (self.length_deg - start_deg))
        return self.at(
            rng.uniform(start_deg, self.length_deg, count), rng.normal(0, width_deg, count)
        )

    @cached_property
    def distances_deg(self) -> Floats:
        """Each node's distance along the track."""
        steps = np.linalg.norm(np.diff(_on_sphere(self.x, self.y), axis=0), axis=1)
        return np.concatenate([[0], np.cumsum(steps)])

    @property
    def length_deg(self) -> float:
        return float(self.distances_deg[-1])

    def at(self, along: Floats, across: Floats | float = 0) -> tuple[Floats, Floats]:
        """Return plane positions. Beyond its ends the track runs straight on."""
        distances = self.distances_deg
        piece = np.clip(np.searchsorted(distances, along) - 1, 0, len(distances) - 2)
        share = (along - distances[piece]) / np.diff(distances)[piece]
        dx, dy = np.diff(self.x)[piece], np.diff(self.y)[piece]
        sideways = across / np.hypot(dx, dy)
        return self.x[piece] + share * dx - sideways * dy, self.y[
            piece
        ] + share * dy + sideways * dx

    def coordinates(self, x: Floats, y: Floats, reach_deg: float) -> tuple[Floats, Floats]:
        """Return degrees along and across the track, or NaN for points beyond `reach_deg`."""
        x, y = np.broadcast_arrays(x, y)
        along, across = np.full(x.shape, np.nan), np.full(x.shape, np.nan)
        boxed = np.ones(x.shape, bool)
        for axis, nodes in ((x, self.x), (y, self.y)):
            boxed &= (axis > nodes.min() - 1.3 * reach_deg) & (axis < nodes.max() + 1.3 * reach_deg)
        marks = np.linspace(0, self.length_deg, int(self.length_deg / _STEP_DEG) + 2)
        spine, points = _on_sphere(*self.at(marks)), _on_sphere(x[boxed], y[boxed])
        forward = np.gradient(spine, marks, axis=0)
        sideways = np.cross(spine / np.degrees(1), forward)
        gap, nearest = cKDTree(spine).query(points, distance_upper_bound=reach_deg)
        close = np.isfinite(gap)
        boxed[boxed] = close
        nearest = nearest[close]
        offset = points[close] - spine[nearest]
        along[boxed] = marks[nearest] + np.sum(offset * forward[nearest], axis=1)
        across[boxed] = np.sum(offset * sideways[nearest], axis=1)
        return along, across
