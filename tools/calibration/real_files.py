"""The real SDSS catalogues that the simulated survey is calibrated to, cut as the survey is."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from skysieve.arrays import Bools, Floats
from skysieve.simulate.stars.conditions import PAL5_PLANE
from skysieve.simulate.stars.photometry import BANDS, EXTINCTION, R_BAND, R_RANGE, REFERENCE_EBV
from skysieve.sky.projection import Projection

M13_PLANE = Projection(250.422, 36.460)


@dataclass(frozen=True)
class Patch:
    """Stars around a cluster: offsets in degrees, and dereddened ugriz with NaN where missing."""

    x: Floats
    y: Floats
    mags: Floats

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.x[rows], self.y[rows], self.mags[rows])

    @property
    def radius(self) -> Floats:
        return np.hypot(self.x, self.y)

    @property
    def r(self) -> Floats:
        return self.mags[:, R_BAND]

    @property
    def colours(self) -> Floats:
        return -np.diff(self.mags)

    def in_range(self) -> Self:
        return self[(self.r >= R_RANGE[0]) & (self.r <= R_RANGE[1])]


def _read(folder: Path, name: str, plane: Projection, prefix: str = "dered_") -> Patch:
    table = pd.read_csv(folder / "stars" / name, na_values=["-9999", "99.999"])
    mags = table.reindex(columns=[prefix + band for band in BANDS]).to_numpy(float)
    return Patch(*plane.to_plane(table["ra"].to_numpy(), table["dec"].to_numpy()), mags)


def m13(folder: Path) -> Patch:
    return _read(folder, "m13-ugriz.csv", M13_PLANE).in_range()


def is_blue(colours: Floats) -> Bools:
    """The colour cut that the ugr file came with."""
    return (colours[:, 0] > 0.4) & (colours[:, 1] > -0.3) & (colours[:, 1] < 0.6)


def pal5_ugr(folder: Path) -> Patch:
    """SDSS's own photometry, for the stars that `is_blue` selects."""
    return _read(folder, "pal5-core-ugr.csv", PAL5_PLANE).in_range()


def pal5_ugriz(folder: Path) -> Patch:
    """Crowded-field photometry, which is deeper and keeps galaxies."""
    stars = _read(folder, "pal5-core-ugriz.csv", PAL5_PLANE, prefix="")
    return Patch(stars.x, stars.y, stars.mags - REFERENCE_EBV * EXTINCTION).in_range()


def pal5_turnoff(folder: Path) -> Patch:
    """The wide field: g only, for 0.1 < g-r < 0.3, u-g > 0.4 and 16 < g < 22.5."""
    return _read(folder, "pal5-wide-turnoff.csv", PAL5_PLANE)
