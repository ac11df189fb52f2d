"""The photometry that an estimator sees: one kind of magnitude, with its errors and the radii."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.errors import InputError

RADII = ("petroR50", "petroR90")


@dataclass(frozen=True)
class Measurements:
    """Every array has a row per galaxy, and NaN where a value is missing."""

    kind: str
    bands: tuple[str, ...]
    """From blue to red."""
    mags: Floats
    errors: Floats
    radii_arcsec: Floats
    """The columns are `RADII`."""
    limits: Floats
    """Where a band is too faint for a magnitude: its 1-sigma limit, or infinity if unknown."""
    signals: Floats
    """There, the flux in sigmas."""

    def __len__(self) -> int:
        return len(self.mags)

    def __getitem__(self, rows: Any) -> Self:
        arrays = (self.mags, self.errors, self.radii_arcsec, self.limits, self.signals)
        return type(self)(self.kind, self.bands, *(array[rows] for array in arrays))

    @property
    def complete(self) -> Bools:
        return complete_rows(self.mags)

    def mag(self, band: str) -> Floats:
        return self.mags[:, self.bands.index(band)]

    def in_bands(self, bands: Sequence[str]) -> Self:
        if absent := [band for band in bands if band not in self.bands]:
            raise InputError(
                f"The model needs {self.kind} magnitudes in {', '.join(bands)}, and the catalogue "
                f"has none in {', '.join(absent)}. Name the columns under `columns`, or train "
                "on a catalogue with the same bands."
            )
        columns = [self.bands.index(band) for band in bands]
        names = ("mags", "errors", "limits", "signals")
        chosen = {name: getattr(self, name)[:, columns] for name in names}
        return replace(self, bands=tuple(bands), **chosen)


def complete_rows(values: Floats) -> Bools:
    return np.asarray(np.isfinite(values).all(axis=1))


def colours_of(mags: Floats) -> Floats:
    """Return the colours between neighbouring bands."""
    return mags[:, :-1] - mags[:, 1:]
