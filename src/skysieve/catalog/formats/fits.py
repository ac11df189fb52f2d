"""FITS binary tables, streamed."""

import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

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
from skysieve.catalog.formats.serialized import described, read_description
from skysieve.errors import InputError

_BLOCK_BYTES = 2880
_ASTROPY_MARKS = [f"--{edge}-ASTROPY-SERIALIZED-COLUMNS--" for edge in ("BEGIN", "END")]


def _catalog_tables(path: str, hdus: fits.HDUList) -> list[Any]:
    # SExtractor writes one table for each chip, beside tables that hold the image's header.
    chips = [hdu for hdu in hdus if hdu.name == "LDAC_OBJECTS"]
    if chips and all(chip.columns.names == chips[0].columns.names for chip in chips):
        return [chip for chip in chips if chip.header["NAXIS2"]] or chips[:1]
    tables = [hdu for hdu in hdus if isinstance(hdu, fits.BinTableHDU | fits.TableHDU)]
    # Tables of one row beside the catalogue hold metadata.
    tables = [hdu for hdu in tables if hdu.header["NAXIS2"] > 1] or tables[:1]
    if len(tables) != 1:
        raise InputError(
            f"{path} holds {len(tables)} tables, and one is needed. "
            "Save the catalogue as a FITS file of its own."
        )
    return tables


def open_fits(path: str) -> TableFile | None:
    """Open a file's binary table. None if its table is in FITS's text form."""
    with warnings.catch_warnings(action="always", record=True) as remarks, fits.open(path) as hdus:
        tables = _catalog_tables(path, hdus)
        # No header says how many chips there are, so only a broken last part shows a loss.
        broken = any(re.search("truncated|validating header", str(r.message)) for r in remarks)
        if tables[0].name == "LDAC_OBJECTS" and (broken or hdus[-1].name == "LDAC_IMHEAD"):
            raise InputError(f"{path} is cut short. Copy or download it again.")
        if isinstance(tables[0], fits.TableHDU):
            return None
        parts = [(hdu.header.copy(), hdu.fileinfo()["datLoc"]) for hdu in tables]
        units = {column.name: column.unit or "" for column in tables[0].columns}

    def pieces(step: int, columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        for header, offset in parts:
            yield from _pieces(path, header, offset, step, columns)

    step = max(BATCH_BYTES // parts[0][0]["NAXIS1"], 1)
    table = TableFile(
        path,
        "FITS",
        sample=lambda: next(pieces(SAMPLE_ROWS, None)),
        batches=lambda columns: pieces(step, columns),
        units=units,
    )
    text = _astropy_description(parts[0][0])
    return described(table, read_description(path, text)) if text else table


def _astropy_description(header: fits.Header) -> str:
    comments = list(header.get("COMMENT", ()))
    if not set(_ASTROPY_MARKS) <= set(comments):
        return ""
    start, end = map(comments.index, _ASTROPY_MARKS)
    # A line longer than a card goes on in the next, after a backslash in column 71.
    lines = comments[start + 1 : end]
    return "".join(line[:70] if line[70:] == "\\" else line + "\n" for line in lines)


def _pieces(
    path: str, header: fits.Header, offset: int, step: int, columns: Sequence[str] | None
) -> Iterator[pa.RecordBatch]:
    """Read in pieces, not through a memory map, whose pages would count as the job's memory."""
    total, row_bytes = header["NAXIS2"], header["NAXIS1"]
    with open_bytes(path) as stream:
        for start in range(0, offset, BATCH_BYTES):
            stream.read(min(BATCH_BYTES, offset - start))
        for start in range(0, max(total, 1), step):
            rows = min(step, total - start)
            data = stream.read(rows * row_bytes)
            if len(data) < rows * row_bytes:
                raise InputError(
                    f"{path} is cut short: its header promises {total:,} rows and it holds "
                    f"{start + len(data) // row_bytes:,}. Copy or download it again."
                )
            yield _decode(header, rows, data, columns)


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
