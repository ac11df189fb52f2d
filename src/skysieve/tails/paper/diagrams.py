"""The colour-magnitude diagrams in which cluster stars are picked, for any set of bands."""

import numpy as np
from matplotlib.path import Path

from skysieve.arrays import Bools, Floats
from skysieve.catalog.stars import Stars
from skysieve.config.zou2009 import DiagramSettings
from skysieve.errors import InputError

_PAPER_DIAGRAMS = (("r", "i", "r"), ("g", "r", "g"))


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
