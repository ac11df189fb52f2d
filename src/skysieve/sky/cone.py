"""Recognising a catalogue that a cone search made."""

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import ConvexHull, QhullError

from skysieve.arrays import Bools

# The log likelihood ratio by which the tightest box must beat the circle, since a box has more
# freedom to fit a few stars.
_BOX_EVIDENCE = 7.0
# A strip's circle is over twice its area, however few its stars.
_MOST_SHRINKAGE = 2.0


def _box_area(hull: ConvexHull) -> float:
    """Return the least area of a rectangle around the hull. It lies along one of the sides."""
    corners, normals = hull.points[hull.vertices], hull.equations[:, :2]
    along = normals[:, ::-1] * [1, -1]
    return float(np.min(np.ptp(corners @ normals.T, axis=0) * np.ptp(corners @ along.T, axis=0)))


def find_cone(occupied: Bools) -> tuple[Bools, float] | None:
    """If the stars fill a circle, return its pixels, and the stars per pixel near its edge.

    A cone search's edge is known far better than the gaps between its last stars can show.
    """
    rows = np.flatnonzero(occupied.any(axis=1))
    first, last = occupied[rows].argmax(axis=1), occupied[rows, ::-1].argmax(axis=1)
    ends = np.c_[np.r_[rows, rows], np.r_[first, occupied.shape[1] - 1 - last]]
    try:
        hull = ConvexHull(ends)
    except (QhullError, ValueError):  # Too few stars to enclose any sky.
        return None
    corners = ends[hull.vertices]
    middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
    circle = minimize(lambda at: np.hypot(*(corners - at).T).max(), middle, method="Nelder-Mead")
    radius = circle.fun
    down, across = np.ogrid[: occupied.shape[0], : occupied.shape[1]]
    distance = np.hypot(down - circle.x[0], across - circle.x[1])
    # These are counted in the outer three quarters of the area, which a cluster swells least.
    field_stars = occupied[distance > radius / 2].sum() / 0.75
    shrinkage = np.pi * radius**2 / _box_area(hull)
    if shrinkage > _MOST_SHRINKAGE or field_stars * np.log(shrinkage) > _BOX_EVIDENCE:
        return None
    filled = occupied[(distance > 0.8 * radius) & (distance <= radius)].mean()
    density = -np.log1p(-min(filled, 0.99))
    # Between hull and edge there is room for as many stars as the hull has corners (Efron 1965).
    room = density * (np.pi * (radius - 0.5) ** 2 - hull.volume)
    if room > len(corners) + 4 * np.sqrt(len(corners)):
        return None
    # Where the edge's pixels hold hundreds of stars, the farthest sticks out by half a pixel.
    crowded_edge = 2 * np.pi * radius * density > 200
    return distance <= radius + (-0.5 if crowded_edge else 0.01), density
