"""Square equal-area pixels around the cluster. Images are indexed [north, east]."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from skysieve.arrays import Floats, Ints
from skysieve.sky.projection import Projection

if TYPE_CHECKING:
    from astropy.wcs import WCS


@dataclass(frozen=True)
class Grid:
    """The projection's centre lies on a pixel corner, `west` and `south` pixels from the edges."""

    ra: float
    dec: float
    pixel_deg: float
    west: int
    south: int
    columns: int
    rows: int

    @classmethod
    def covering(
        cls, projection: Projection, pixel_deg: float, x: Floats, y: Floats, multiple: int = 1
    ) -> Self:
        """Return the least grid that holds the points and can be coarsened `multiple` times."""
        step = pixel_deg * multiple
        west, south = (-int(np.floor(np.min(axis) / step)) * multiple for axis in (x, y))
        east, north = (int(np.floor(np.max(axis) / step) + 1) * multiple for axis in (x, y))
        return cls(
            projection.ra, projection.dec, pixel_deg, west, south, west + east, south + north
        )

    @property
    def projection(self) -> Projection:
        return Projection(self.ra, self.dec)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def pixel_area_deg2(self) -> float:
        return self.pixel_deg**2

    def centres(self) -> tuple[Floats, Floats]:
        """Return the pixels' plane x and y, shaped to broadcast into an image."""
        x = (np.arange(self.columns) + 0.5 - self.west) * self.pixel_deg
        y = (np.arange(self.rows) + 0.5 - self.south) * self.pixel_deg
        return x[np.newaxis, :], y[:, np.newaxis]

    def radii_deg(self) -> Floats:
        """Return each pixel's distance from the centre, in the plane."""
        return np.hypot(*self.centres())

    def to_pixels(self, x: Any, y: Any) -> tuple[Floats, Floats]:
        """Return the fractional row and column, which are whole at a pixel's centre."""
        return y / self.pixel_deg + self.south - 0.5, x / self.pixel_deg + self.west - 0.5

    def index(self, x: Floats, y: Floats) -> Ints:
        """Return each point's flat pixel number. Points off the grid get rows * columns."""
        row = np.floor(y / self.pixel_deg).astype(np.int64) + self.south
        column = np.floor(x / self.pixel_deg).astype(np.int64) + self.west
        inside = (row >= 0) & (row < self.rows) & (column >= 0) & (column < self.columns)
        return np.where(inside, row * self.columns + column, self.rows * self.columns)

    def sum(self, index: Ints, values: Floats | None = None) -> Floats:
        """Count the points in each pixel, or add up their values."""
        totals = np.bincount(index, values, minlength=self.rows * self.columns + 1)
        return totals[:-1].reshape(self.shape).astype(np.float64, copy=False)

    def lookup(self, image: Any, x: Floats, y: Floats, outside: float = 0) -> Any:
        """Return the value of the pixel that holds each point."""
        index = self.index(x, y)
        values = np.take(image, index, mode="clip")
        values[index == image.size] = outside
        return values

    def coarsened(self, factor: int) -> Self:
        """Return the grid of `block_sum`'s images."""
        return self._rescaled(1, factor)

    def refined(self, factor: int) -> Self:
        return self._rescaled(factor, 1)

    def _rescaled(self, times: int, per: int) -> Self:
        return replace(
            self,
            pixel_deg=self.pixel_deg * per / times,
            west=self.west * times // per,
            south=self.south * times // per,
            columns=self.columns * times // per,
            rows=self.rows * times // per,
        )

    def wcs(self) -> "WCS":
        from astropy.wcs import WCS  # Slow to import, and most jobs do without.

        wcs = WCS(naxis=2)
        wcs.wcs.ctype = ["RA---ZEA", "DEC--ZEA"]
        wcs.wcs.cunit = ["deg", "deg"]
        wcs.wcs.radesys = "ICRS"
        wcs.wcs.crval = [self.ra % 360, self.dec]
        wcs.wcs.crpix = [self.west + 0.5, self.south + 0.5]
        wcs.wcs.cdelt = [self.pixel_deg, self.pixel_deg]
        wcs.wcs.lonpole = 180
        return wcs


def block_sum(image: Floats, factor: int) -> Floats:
    """Add up squares of `factor` pixels a side."""
    rows, columns = image.shape
    blocks = image.reshape(rows // factor, factor, columns // factor, factor)
    total: Floats = blocks.sum(axis=1).sum(axis=2)
    return total
