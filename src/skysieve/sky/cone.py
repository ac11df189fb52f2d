"""Recognising a catalogue that a cone search made."""

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import ConvexHull, QhullError

from skysieve.arrays import Bools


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
    # No box fills more than 64% of its circle, and a cone of 30 stars usually fills 70%.
    if hull.volume < 0.66 * np.pi * radius**2:
        return None
    down, across = np.ogrid[: occupied.shape[0], : occupied.shape[1]]
    distance = np.hypot(down - circle.x[0], across - circle.x[1])
    filled = occupied[(distance > 0.8 * radius) & (distance <= radius)].mean()
    density = -np.log1p(-min(filled, 0.99))
    # Between hull and edge there is room for as many stars as the hull has corners (Efron 1965).
    room = density * (np.pi * (radius - 0.5) ** 2 - hull.volume)
    if room > len(corners) + 4 * np.sqrt(len(corners)):
        return None
    # Where the edge's pixels hold hundreds of stars, the farthest sticks out by half a pixel.
    crowded_edge = 2 * np.pi * radius * density > 200
    return distance <= radius + (-0.5 if crowded_edge else 0.01), density
