"""The colour-magnitude diagrams in which cluster stars are picked, and the enclosures in them.

The paper draws enclosures by hand. Here they are contours of the candidates' excess over the field.
"""

import numpy as np
from contourpy import contour_generator
from matplotlib.path import Path

from skysieve.arrays import Bools, Floats
from skysieve.catalog.stars import Stars
from skysieve.config.zou2009 import DiagramSettings
from skysieve.errors import InputError
from skysieve.sky.smoothing import gaussian

_PAPER_DIAGRAMS = (("r", "i", "r"), ("g", "r", "g"))
_KERNEL_MAG = np.array([0.03, 0.25])
"""Gaussian sigma in colour and in magnitude: about a sequence's width, and its scale of bending."""
# The coarsest cells that still sample the kernel well.
_CELLS_PER_SIGMA = 2
# An enclosure must be clear of the field's noise, and where there is no field, of a lone star.
_LEAST_EXCESS_SIGMA = 2.0
_LEAST_EXCESS_STARS = 1.5


def bands_of(diagram: DiagramSettings) -> set[str]:
    return {*diagram.colour, diagram.magnitude}


def choose_diagrams(
    wanted: tuple[DiagramSettings, ...] | None, bands: tuple[str, ...], reference: str
) -> tuple[DiagramSettings, ...]:
    """Return the user's diagrams, or the paper's as far as the bands allow."""
    if wanted is not None:
        if lacking := {band for diagram in wanted for band in bands_of(diagram)} - set(bands):
            raise InputError(
                f"tails.paper.training.selection.diagrams names {', '.join(sorted(lacking))}, but "
                f"the catalogue's usable bands are {', '.join(bands)}. Use only those."
            )
        return wanted
    chosen = [axes for axes in _PAPER_DIAGRAMS if set(axes) <= set(bands)]
    if not chosen and len(bands) > 1:
        own = bands.index(reference) if reference in bands else 0
        blue = max(own - 1, 0)
        chosen = [(bands[blue], bands[blue + 1], bands[own])]
    return tuple(DiagramSettings(colour=(blue, red), magnitude=band) for blue, red, band in chosen)


def place(stars: Stars, diagram: DiagramSettings) -> Floats:
    """Return each star's colour and magnitude, shaped (stars, 2)."""
    blue, red = map(stars.mag, diagram.colour)
    return np.column_stack([blue - red, stars.mag(diagram.magnitude)])


def enclosed(stars: Stars, diagrams: tuple[DiagramSettings, ...]) -> Bools:
    """Say which stars lie inside a polygon of every diagram."""
    in_all = np.ones(len(stars), bool)
    for diagram in diagrams:
        points, inside = place(stars, diagram), np.zeros(len(stars), bool)
        for polygon in diagram.polygons or ():
            inside |= Path(np.array(polygon)).contains_points(points)
        in_all &= inside
    return in_all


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
