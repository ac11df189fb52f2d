"""A rough footprint, gathered batch by batch without knowing where the field is."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from skysieve.arrays import Floats

CELL_DEG = 0.1
_COLUMNS, _ROWS = round(360 / CELL_DEG), round(180 / CELL_DEG)
# The fullest of a few thousand evenly filled cells seldom stands out by more.
_PEAK_SIGMA = 6
_SHADES = " .:-=+*#"


@dataclass
class Coverage:
    counts: Counter[int] = field(default_factory=Counter)
    """Sources in each occupied cell of RA and Dec."""
    directions: dict[int, Floats] = field(default_factory=dict)
    """The sum of their unit vectors."""

    def add(self, ra: Floats, dec: Floats) -> None:
        known = np.isfinite(ra + dec)
        row = np.minimum((dec[known] + 90) / CELL_DEG, _ROWS - 1).astype(int)
        column = (ra[known] / CELL_DEG).astype(int) % _COLUMNS
        cells, owners, counts = np.unique(
            row * _COLUMNS + column, return_inverse=True, return_counts=True
        )
        self.counts.update(dict(zip(cells.tolist(), counts.tolist(), strict=True)))
        lon, lat = np.radians(ra[known]), np.radians(dec[known])
        vectors = (np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat))
        sums = np.column_stack([np.bincount(owners, part) for part in vectors])
        for cell, total in zip(cells.tolist(), sums, strict=True):
            self.directions[cell] = self.directions.get(cell, 0) + total

    def _cells(self) -> tuple[Floats, Floats, Floats]:
        """Return the cells' centres and counts. RA runs on past 360 across a wrapped field."""
        row, column = np.divmod(list(self.counts), _COLUMNS)
        occupied = np.unique(column)
        west = occupied[np.argmax(np.diff(occupied, prepend=occupied[-1] - _COLUMNS))]
        ra = (west + (column - west) % _COLUMNS + 0.5) * CELL_DEG
        return ra, (row + 0.5) * CELL_DEG - 90, np.array(list(self.counts.values()), float)

    def _centre(self, weights: Floats) -> tuple[float, float]:
        """Return the mean position of the sources, each with the weight of its cell."""
        x, y, z = weights @ np.array([self.directions[cell] for cell in self.counts])
        ra, dec = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
        return round(float(ra % 360), 2), round(float(dec), 2)

    def middle(self) -> tuple[float, float]:
        return self._centre(np.ones(len(self.counts)))

    def peak(self) -> tuple[float, float] | None:
        """Return the centre of the densest spot, if it stands out."""
        ra, dec, counts = self._cells()
        widths = np.cos(np.radians(dec)).clip(0.1)
        density = counts / widths
        best, usual = np.argmax(density), np.median(density)
        if density[best] - usual < _PEAK_SIGMA * np.sqrt(usual / widths[best]):
            return None
        near = np.hypot((ra - ra[best]) * widths, dec - dec[best]) < 2 * CELL_DEG
        return self._centre(near * (1 - usual / density).clip(0))

    def extent(self) -> str:
        ra, dec, _ = self._cells()
        half = CELL_DEG / 2
        return (
            f"RA {ra.min() - half:.1f} to {(ra.max() - half) % 360 + CELL_DEG:.1f}, "
            f"Dec {dec.min() - half:.1f} to {dec.max() + half:.1f}"
        )

    def sketch(self, width: int = 64, height: int = 14) -> list[str]:
        """Draw the counts in text, with north up and RA rising leftward."""
        ra, dec, counts = self._cells()
        indices = []
        for values, most in ((-dec, height), (-ra, width)):
            steps = np.round((values - values.min()) / CELL_DEG).astype(int)
            indices.append(steps // -(-(steps.max() + 1) // most))
        image = np.zeros([index.max() + 1 for index in indices])
        np.add.at(image, tuple(indices), counts)
        shades = np.ceil(image / image.max() * (len(_SHADES) - 1)).astype(int)
        return ["|" + "".join(_SHADES[shade] for shade in row) + "|" for row in shades]
