"""A colour-magnitude diagram's axes and cells, for any set of bands."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skysieve.arrays import Floats, Ints
from skysieve.catalog.stars import Stars


@dataclass(frozen=True)
class Diagram:
    """Cells are [magnitude, colour]. A last colour column holds the stars without a colour."""

    band: str
    blue: str
    red: str
    """The colour is blue - red. With a single band both are that band, and no star has a colour."""
    brightest: float
    bluest: float
    magnitude_step: float
    colour_step: float
    magnitudes: int
    colours: int

    @classmethod
    def around(cls, stars: Stars, band: str, magnitude_step: float, colour_step: float) -> Self:
        """Use `band` and its bluer neighbour, as in (g - r, r), or else its redder one."""
        usable = [b for b in stars.bands if b == band or np.isfinite(stars.mag(b)).mean() > 0.5]
        first = max(usable.index(band) - 1, 0)
        blue, red = usable[first], usable[min(first + 1, len(usable) - 1)]
        mags, colour = stars.mag(band), stars.mag(blue) - stars.mag(red)
        # The wide blue margin is for a horizontal branch, which is bluer than nearly all the field.
        bluest, reddest = np.nanquantile(colour, [0.005, 0.99]) + np.array([-0.4, 0.15])
        magnitudes = int(np.ptp(mags) / magnitude_step) + 1
        colours = 0 if blue == red else int((reddest - bluest) / colour_step) + 1
        return cls(
            band, blue, red, float(mags.min()), float(bluest), magnitude_step, colour_step,
            magnitudes, colours,
        )  # fmt: skip

    @property
    def shape(self) -> tuple[int, int]:
        return self.magnitudes, self.colours + 1

    def cells(self, stars: Stars) -> Ints:
        """Return each star's flat cell number. Stars beyond an edge go in its cells."""
        row = (stars.mag(self.band) - self.brightest) / self.magnitude_step
        colour = stars.mag(self.blue) - stars.mag(self.red)
        column = np.clip((colour - self.bluest) / self.colour_step, 0, max(self.colours - 1, 0))
        column[np.isnan(column)] = self.colours
        rows = np.clip(row, 0, self.magnitudes - 1).astype(np.int64)
        return rows * self.shape[1] + column.astype(np.int64)

    def count(self, cells: Ints) -> Floats:
        counts = np.bincount(cells, minlength=self.shape[0] * self.shape[1])
        return counts.reshape(self.shape).astype(float)
