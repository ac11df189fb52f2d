"""Parcels: the pieces of sky that are downloaded and kept, one to a file.

They lie on a fixed grid, so a changed field or another cluster fetches only the sky that is new.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from skysieve.sky.regions import Box, Cone


@dataclass(frozen=True, order=True)
class Parcel:
    """An RA/Dec box without its eastern and northern edges. It never crosses RA 0."""

    west: float
    east: float
    south: float
    north: float

    @property
    def name(self) -> str:
        return f"ra{self.west:.10g}to{self.east:.10g}_dec{self.south:.10g}to{self.north:.10g}"

    def halves(self) -> tuple["Parcel", "Parcel"]:
        west, east, south, north = self.west, self.east, self.south, self.north
        if east - west >= north - south:
            middle = (west + east) / 2
            return Parcel(west, middle, south, north), Parcel(middle, east, south, north)
        middle = (south + north) / 2
        return Parcel(west, east, south, middle), Parcel(west, east, middle, north)

    def touches(self, cone: Cone) -> bool:
        """Its point nearest the centre is on a side, or else on the centre's own meridian."""
        ra = np.array([self.west, self.east, np.clip(cone.ra % 360, self.west, self.east)])
        closest = np.arctan2(np.tan(np.radians(cone.dec)), np.cos(np.radians(ra - cone.ra)))
        return bool(cone.contains(ra, np.degrees(closest).clip(self.south, self.north)).any())


def _spans(low: float, high: float, step: float, trim: bool) -> Iterator[tuple[float, float]]:
    for cell in range(math.floor(round(low / step, 9)), math.ceil(round(high / step, 9))):
        start, end = cell * step, (cell + 1) * step
        yield (max(start, low), min(end, high)) if trim else (start, end)


def parcels_over(boxes: Iterable[Box], cell_deg: tuple[float, float], trim: bool) -> list[Parcel]:
    """Cover the boxes with the grid's cells. With `trim`, those at the edges end at the box."""
    parcels = set()
    for box in boxes:
        for west, east in _spans(box.west, box.west + box.width, cell_deg[0], trim):
            turn = 360 if west >= 360 else 0
            for south, north in _spans(box.south + 90, box.north + 90, cell_deg[1], trim):
                edges = (west - turn, east - turn, south - 90, north - 90)
                parcels.add(Parcel(*(round(float(edge), 6) for edge in edges)))
    return sorted(parcels)
