"""The formats that astropy reads in one piece: ECSV, VOTable, IPAC and FITS text tables."""

import io
import warnings
from functools import lru_cache
from pathlib import Path

import pyarrow as pa
from astropy.table import Table

from skysieve.catalog.formats.base import SAMPLE_ROWS, TableFile, arrow_columns, open_bytes
from skysieve.errors import InputError

# Reading takes up to fifteen times the file's size in memory.
MAX_BYTES = 100_000_000
_ASTROPY_FORMATS = {"ECSV": "ascii.ecsv", "VOTable": "votable", "IPAC": "ipac", "FITS": "fits"}


@lru_cache(maxsize=1)
def _read(path: str, kind: str, modified_ns: int) -> tuple[pa.RecordBatch, dict[str, str]]:
    with open_bytes(path) as stream:
        content = stream.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(
            f"{path} is over {MAX_BYTES // 10**6} MB, the limit for this kind of {kind} file, "
            "which is read in one piece. Save it as Parquet, binary FITS or CSV, or split it."
        )
    options = {"use_names_over_ids": True} if kind == "VOTable" else {}
    try:
        source = content.decode("utf-8-sig") if kind in ("ECSV", "IPAC") else io.BytesIO(content)
        with warnings.catch_warnings(action="ignore"):
            table = Table.read(source, format=_ASTROPY_FORMATS[kind], **options)
    except ValueError as error:
        raise InputError(f"{path} is not a valid {kind} file: {str(error)[:300]}") from None
    columns: dict[str, pa.Array] = {}
    for name in table.colnames:
        if hasattr(table[name], "dtype"):
            columns |= arrow_columns(name, table[name])
    units = {name: str(getattr(table[name], "unit", None) or "") for name in table.colnames}
    return pa.record_batch(columns), units


def open_whole(path: str, kind: str) -> TableFile:
    key = (path, kind, Path(path).stat().st_mtime_ns)
    return TableFile(
        path,
        kind,
        sample=lambda: _read(*key)[0][:SAMPLE_ROWS],
        batches=lambda columns: iter([_read(*key)[0]]),
        units=_read(*key)[1],
    )
