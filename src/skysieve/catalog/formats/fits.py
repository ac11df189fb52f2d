"""FITS binary tables, streamed."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from astropy.io import fits
from astropy.utils.exceptions import AstropyWarning

from skysieve.catalog.formats.base import (
    BATCH_BYTES,
    SAMPLE_ROWS,
    TableFile,
    arrow_columns,
    open_bytes,
)
from skysieve.errors import InputError

_BLOCK_BYTES = 2880


def open_fits(path: str) -> TableFile | None:
    """Open a file's binary table. None if its table is in FITS's text form."""
    with warnings.catch_warnings(action="ignore", category=AstropyWarning), fits.open(path) as hdus:
        tables = [hdu for hdu in hdus if isinstance(hdu, fits.BinTableHDU | fits.TableHDU)]
        # Tables of one row beside the catalogue hold metadata.
        tables = [hdu for hdu in tables if hdu.header["NAXIS2"] > 1] or tables[:1]
        if len(tables) != 1:
            raise InputError(
                f"{path} holds {len(tables)} tables, and one is needed. "
                "Save the catalogue as a FITS file of its own."
            )
        if isinstance(tables[0], fits.TableHDU):
            return None
        header, offset = tables[0].header.copy(), tables[0].fileinfo()["datLoc"]
        units = {column.name: column.unit or "" for column in tables[0].columns}
    total, row_bytes = header["NAXIS2"], header["NAXIS1"]

    # Read in pieces, not through a memory map, whose pages would count as the job's memory.
    def pieces(step: int, columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        with open_bytes(path) as stream:
            stream.read(offset)
            for start in range(0, max(total, 1), step):
                rows = min(step, total - start)
                data = stream.read(rows * row_bytes)
                if len(data) < rows * row_bytes:
                    raise InputError(
                        f"{path} is cut short: its header promises {total:,} rows and it holds "
                        f"{start + len(data) // row_bytes:,}. Copy or download it again."
                    )
                yield _decode(header, rows, data, columns)

    return TableFile(
        path,
        "FITS",
        sample=lambda: next(pieces(SAMPLE_ROWS, None)),
        batches=lambda columns: pieces(max(BATCH_BYTES // row_bytes, 1), columns),
        units=units,
    )


def _decode(
    header: fits.Header, rows: int, data: bytes, wanted: Sequence[str] | None
) -> pa.RecordBatch:
    header = header.copy()
    header["NAXIS2"], header["PCOUNT"] = rows, 0
    stems = wanted and {name.partition("[")[0] for name in wanted} | set(wanted)
    columns: dict[str, pa.Array] = {}
    with warnings.catch_warnings(action="ignore", category=AstropyWarning):
        whole = b"".join([header.tostring().encode(), data, bytes(-len(data) % _BLOCK_BYTES)])
        table = fits.BinTableHDU.fromstring(whole, uint=True)
        for column in table.columns:
            if column.format.format in "PQ" or (stems and column.name not in stems):
                continue
            values = table.data[column.name]
            if column.null is not None and values.dtype.kind in "iu":
                values = np.ma.masked_equal(values, column.null + int(column.bzero or 0))
            columns |= arrow_columns(column.name, values)
    return pa.record_batch(columns)
