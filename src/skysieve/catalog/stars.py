"""Stars that passed the cuts, in memory and in a region's Parquet file.

A region's file has `id`, `ra`, `dec`, one dereddened `mag_<band>` per band from blue to red,
`cut_mag`, `ebv`, any extra quantities, and every column of the user's catalogue under the prefix
`input.`. Its metadata names the reference band.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from skysieve.arrays import Floats
from skysieve.storage import PathLike

if TYPE_CHECKING:
    import pyarrow as pa

MAGNITUDE_PREFIX = "mag_"
INPUT_PREFIX = "input."
REFERENCE_BAND_KEY = b"skysieve.reference_band"
BATCH_ROWS = 250_000

_PER_STAR = ("ra", "dec", "cut_mag", "ebv")
_NEAREST_TO_R = ("r", "R", "V", "G", "i", "g", "z", "y", "u")


def usual_reference_band(bands: Sequence[str]) -> str:
    """Return r, or the band nearest to it."""
    return next((band for band in _NEAREST_TO_R if band in bands), bands[len(bands) // 2])


def colour_band(band: str, colour: str) -> str:
    """Name the band that stands in for a colour column: it is `band` plus that colour."""
    return f"{band}+{colour}"


def colour_name(blue: str, red: str) -> str:
    """Label the difference of two bands, as in "g - r". "G+bp_rp" and "G" give "BP - RP"."""
    band, plus, colour = blue.partition("+")
    if plus and band == red:
        blue, red = colour.upper().split("_")
    return f"{blue} - {red}"


@dataclass(frozen=True)
class Stars:
    bands: tuple[str, ...]
    ra: Floats
    """Degrees, from 0 up to 360."""
    dec: Floats
    mags: Floats
    """Dereddened float32 magnitudes, shaped (stars, bands). NaN where missing."""
    cut_mag: Floats
    """The dereddened magnitude that cuts use: PSF if there is one, in the reference band."""
    ebv: Floats
    """E(B-V), or NaN where unknown."""
    reference_band: str = ""
    """By default r, or the band nearest to it."""
    extras: dict[str, Floats] = field(default_factory=dict)
    """Those of `columns.astrometry.UNITS` that the catalogue has, with NaN where missing."""

    def __post_init__(self) -> None:
        if not self.reference_band:
            object.__setattr__(self, "reference_band", usual_reference_band(self.bands))

    def __len__(self) -> int:
        return len(self.ra)

    def __getitem__(self, rows: Any) -> Self:
        arrays = {name: getattr(self, name)[rows] for name in (*_PER_STAR, "mags")}
        return replace(
            self, **arrays, extras={n: values[rows] for n, values in self.extras.items()}
        )

    def mag(self, band: str) -> Floats:
        return self.mags[:, self.bands.index(band)]

    def extra(self, name: str) -> Floats:
        """Return an extra quantity, which is all NaN if the catalogue lacks it."""
        return self.extras[name] if name in self.extras else np.full(len(self), np.nan, np.float32)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        first = parts[0]
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in (*_PER_STAR, "mags")
        }
        extras = {n: np.concatenate([part.extra(n) for part in parts]) for n in first.extras}
        return replace(first, **arrays, extras=extras)

    @classmethod
    def from_arrow(cls, batch: "pa.RecordBatch") -> Self:
        own = [n for n in batch.schema.names if n != "id" and not n.startswith(INPUT_PREFIX)]
        columns = {name: numbers_in(batch, name) for name in own}
        names = [name for name in own if name.startswith(MAGNITUDE_PREFIX)]
        return cls(
            bands=tuple(name.removeprefix(MAGNITUDE_PREFIX) for name in names),
            mags=np.stack([columns.pop(name) for name in names]).T,
            **{name: columns.pop(name) for name in _PER_STAR},
            reference_band=batch.schema.metadata[REFERENCE_BAND_KEY].decode(),
            extras=columns,
        )


def numbers_in(batch: "pa.RecordBatch", name: str) -> Floats:
    """View a column without nulls. Arrow's own conversion would import pandas, in every job."""
    return cast(Floats, np.from_dlpack(batch[name]))


def read_region_batches(
    path: PathLike, columns: Sequence[str] | None = None
) -> Iterator["pa.RecordBatch"]:
    """Stream a region's file, by default without the user's columns. It may give no batch."""
    import pyarrow.parquet as pq  # Most jobs use `Stars` and read no region.

    # Pre-buffering would hold the whole file in memory.
    with pq.ParquetFile(path, pre_buffer=False) as file:
        own = [name for name in file.schema_arrow.names if not name.startswith(INPUT_PREFIX)]
        yield from file.iter_batches(BATCH_ROWS, columns=columns or own, use_threads=False)


def read_stars(paths: Sequence[PathLike]) -> Iterator[Stars]:
    """Stream the stars of several regions."""
    for path in paths:
        yield from map(Stars.from_arrow, read_region_batches(path))
