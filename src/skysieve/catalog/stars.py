"""Stars that passed the cuts, in memory and in a region's Parquet file.

A region's file has `id`, `ra`, `dec`, one dereddened `mag_<band>` per band from blue to red,
`cut_mag`, `ebv`, and every column of the user's catalogue under the prefix `input.`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from skysieve.arrays import Floats
from skysieve.storage import PathLike

if TYPE_CHECKING:
    import pyarrow as pa

MAGNITUDE_PREFIX = "mag_"
INPUT_PREFIX = "input."
BATCH_ROWS = 250_000
_PER_STAR = ("ra", "dec", "cut_mag", "ebv")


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

    def __len__(self) -> int:
        return len(self.ra)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.bands, **{name: a[rows] for name, a in self.arrays().items()})

    def mag(self, band: str) -> Floats:
        return self.mags[:, self.bands.index(band)]

    def arrays(self) -> dict[str, Floats]:
        return {name: getattr(self, name) for name in (*_PER_STAR, "mags")}

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        names = parts[0].arrays()
        joined = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        return cls(parts[0].bands, **joined)

    @classmethod
    def from_arrow(cls, batch: "pa.RecordBatch") -> Self:
        names = [name for name in batch.schema.names if name.startswith(MAGNITUDE_PREFIX)]
        column = {name: numbers_in(batch, name) for name in (*_PER_STAR, *names)}
        return cls(
            bands=tuple(name.removeprefix(MAGNITUDE_PREFIX) for name in names),
            mags=np.stack([column[name] for name in names]).T,
            **{name: column[name] for name in _PER_STAR},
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
