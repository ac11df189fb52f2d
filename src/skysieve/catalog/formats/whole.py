"""The formats that astropy reads in one piece: VOTable, IPAC, MRT, SExtractor and FITS text."""

import io
import warnings
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from astropy.io import votable
from astropy.table import MaskedColumn, Table

from skysieve.catalog.formats.base import (
    SAMPLE_ROWS,
    TableFile,
    arrow_columns,
    open_bytes,
    refuse_if_capped,
)
from skysieve.catalog.formats.lines import cut_short
from skysieve.errors import InputError

# Reading takes up to fifteen times the file's size in memory.
MAX_BYTES = 100_000_000


def _read_votable(path: str, content: bytes) -> Table:
    document = votable.parse(io.BytesIO(content))
    for info in document.iter_info():
        refuse_if_capped(path, f"{info.name} {info.value} {info.content or ''}")
        if (info.name, info.value) == ("QUERY_STATUS", "ERROR"):
            raise InputError(f"{path} reports a query that failed: {str(info.content)[:300]}")
    if len(tables := list(document.iter_tables())) != 1:
        raise ValueError(f"it holds {len(tables)} tables, and one is needed.")
    return tables[0].to_table(use_names_over_ids=True)


def _read_text(path: str, kind: str, content: bytes) -> Table:
    # Cells are found by their place in the line, so a stray byte must stay one character.
    lines = [line.decode("utf-8-sig", "replace") for line in content.splitlines()]
    if not content.endswith((b"\n", b"\r")) and len(lines[-1]) < len(lines[-2].rstrip()):
        raise cut_short(path)
    table = Table.read(
        [line for line in lines if line.strip()], format=f"ascii.{kind.lower()}", guess=False
    )
    promised = table.meta.get("keywords", {}).get("RowsRetrieved", {}).get("value")
    if isinstance(promised, int) and promised > len(table):
        raise InputError(
            f"{path} is cut short: its RowsRetrieved is {promised:,} and it holds {len(table):,} "
            "rows. Download it again, or remove that line if you took rows out."
        )
    if {"RAh", "RAm", "RAs", "DE-", "DEd", "DEm", "DEs"} <= set(table.colnames):
        _join_sexagesimal(table)
    return table


def _join_sexagesimal(table: Table) -> None:
    """Journals' tables give each field of an angle a column."""

    def joined(whole: str, minutes: str, seconds: str) -> Any:
        parts = [np.ma.asarray(table[name]).astype(float) for name in (whole, minutes, seconds)]
        return parts[0] + parts[1] / 60 + parts[2] / 3600

    sign = np.where(np.ma.filled(table["DE-"], "+") == "-", -1, 1)
    angles = {
        "RAdeg": 15 * joined("RAh", "RAm", "RAs"),
        "DEdeg": sign * joined("DEd", "DEm", "DEs"),
    }
    for name, degrees in angles.items():
        if name not in table.colnames:
            table[name] = MaskedColumn(degrees, unit="deg")


@lru_cache(maxsize=1)
def _read(path: str, kind: str, modified_ns: int) -> tuple[pa.RecordBatch, dict[str, str]]:
    with open_bytes(path) as stream:
        content = stream.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(
            f"{path} is over {MAX_BYTES // 10**6} MB, the limit for this kind of {kind} file, "
            "which is read in one piece. Save it as Parquet, binary FITS or CSV, or split it."
        )
    try:
        with warnings.catch_warnings(action="ignore"):
            if kind == "VOTable":
                table = _read_votable(path, content)
            elif kind == "FITS":
                table = Table.read(io.BytesIO(content), format="fits")
            else:
                table = _read_text(path, kind, content)
    except InputError:
        raise
    except (ValueError, TypeError, IndexError) as error:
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
