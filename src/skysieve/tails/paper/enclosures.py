"""Enclosures around the cluster's sequence in colour-magnitude diagrams.

The paper draws them by hand. Here they are contours of the candidates' excess over the field.
"""

import numpy as np
from contourpy import contour_generator

from skysieve.arrays import Floats
from skysieve.catalog.stars import Stars
from skysieve.config.zou2009 import DiagramSettings
from skysieve.sky.smoothing import gaussian
from skysieve.tails.paper.diagrams import place

_KERNEL_MAG = np.array([0.03, 0.25])
"""Gaussian sigma in colour and in magnitude: about a sequence's width, and its scale of bending."""
# The coarsest cells that still sample the kernel well.
_CELLS_PER_SIGMA = 2
# An enclosure must be clear of the field's noise, and where there is no field, of a lone star.
_LEAST_EXCESS_SIGMA = 2.0
_LEAST_EXCESS_STARS = 1.5


def with_enclosures(
    diagram: DiagramSettings, candidates: Stars, field: Stars, contaminants: float, min_share: float
) -> DiagramSettings:
    """Fill in a diagram's polygons, given how many of the candidates are field stars.

    There are none if the candidates show no excess.
    """
    if diagram.polygons is not None:
        return diagram
    points = place(candidates, diagram)
    # The margin closes every contour, and the percentiles ignore wild colours.
    low, high = np.percentile(points, [0.1, 99.9], axis=0, method="nearest")
    cell = _KERNEL_MAG / _CELLS_PER_SIGMA
    edges = list(map(np.arange, low - 5 * _KERNEL_MAG, high + 6 * _KERNEL_MAG, cell))

    def nearby(stars: Stars) -> Floats:
        """Count the stars about each cell, with a weight of 1 at the kernel's centre."""
        counts = np.histogramdd(place(stars, diagram), edges)[0]
        return gaussian(counts, _CELLS_PER_SIGMA) * 2 * np.pi * _CELLS_PER_SIGMA**2

    share = contaminants / len(field)
    seen, expected = nearby(candidates), nearby(field) * share
    noise = np.sqrt(np.maximum(expected, 0) * (1 + share) / 2)
    needed = np.maximum(min_share * seen, _LEAST_EXCESS_STARS + _LEAST_EXCESS_SIGMA * noise)
    margin = np.pad((seen - expected - needed)[1:-1, 1:-1], 1, constant_values=-1)
    colours, mags = (axis[:-1] + np.diff(axis) / 2 for axis in edges)
    lines = contour_generator(colours, mags, margin.T).lines(0)
    polygons = tuple(tuple(map(tuple, np.asarray(line).round(3).tolist())) for line in lines)
    return diagram.model_copy(update={"polygons": polygons or None})
