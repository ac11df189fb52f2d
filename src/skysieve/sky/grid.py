"""Square equal-area pixels around the cluster. Images are indexed [north, east]."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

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

    def add(self, image: Floats, index: Ints, values: ArrayLike = 1) -> None:
        """Add the points' values into a contiguous image, at a cost that ignores its size."""
        inside = index < image.size
        terms = np.broadcast_to(np.asarray(values, image.dtype), index.shape)
        np.add.at(image.reshape(-1), index[inside], terms[inside])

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

    def wcs_cards(self) -> dict[str, Any]:
        """Return the FITS header cards that place the grid on the sky."""
        cards: dict[str, Any] = {"WCSAXES": 2, "RADESYS": "ICRS", "LONPOLE": 180.0}
        axes = ("RA---ZEA", self.ra % 360, self.west), ("DEC--ZEA", self.dec, self.south)
        for axis, (kind, centre, pixels) in enumerate(axes, 1):
            cards |= {f"CTYPE{axis}": kind, f"CUNIT{axis}": "deg", f"CRVAL{axis}": centre}
            cards |= {f"CRPIX{axis}": pixels + 0.5, f"CDELT{axis}": self.pixel_deg}
        return cards

    def wcs(self) -> "WCS":
        from astropy.wcs import WCS  # Slow to import, and the jobs do without.

        return WCS(self.wcs_cards())


def block_sum(image: Floats, factor: int) -> Floats:
    """Add up squares of `factor` pixels a side."""
    rows, columns = image.shape
    blocks = image.reshape(rows // factor, factor, columns // factor, factor)
    total: Floats = blocks.sum(axis=1).sum(axis=2)
    return total
