"""HDF5, streamed: a group with an array for each column, as RAIL writes, or one array of rows."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

import h5py
import pyarrow as pa

from skysieve.catalog.formats.base import BATCH_BYTES, SAMPLE_ROWS, TableFile, arrow_columns
from skysieve.catalog.formats.lines import decoded
from skysieve.catalog.formats.serialized import described, read_description
from skysieve.errors import InputError

_ASTROPY_HEADER = ".__table_column_meta__"


def _find_table(path: str, file: h5py.File) -> tuple[str, list[str], int]:
    """Return where the table is, its columns and its length."""
    tables: dict[str, dict[str, int]] = {}

    def visit(name: str, item: h5py.HLObject) -> None:
        if "pandas_type" in item.attrs:
            raise InputError(f"{path} is in pandas' own HDF5 layout. Save it with `to_parquet`.")
        if isinstance(item, h5py.Dataset) and item.shape and not name.endswith(_ASTROPY_HEADER):
            if item.dtype.names:
                tables[item.name] = dict.fromkeys(item.dtype.names, len(item))
            else:
                tables.setdefault(item.parent.name, {})[PurePosixPath(name).name] = len(item)

    file.visititems(visit)
    # Single arrays, and tables of one row, beside the catalogue hold metadata.
    found = [at for at, rows in tables.items() if len(rows) > 1 and max(rows.values()) > 1]
    if len(found := found or list(tables)) != 1:
        raise InputError(
            f"{path} holds {len(found)} tables, and one is needed. "
            "Save the catalogue as an HDF5 file of its own."
        )
    rows = tables[found[0]]
    shortest, longest = min(rows, key=rows.__getitem__), max(rows, key=rows.__getitem__)
    if rows[shortest] != rows[longest]:
        raise InputError(
            f"{path}: `{longest}` has {rows[longest]:,} rows, but `{shortest}` has "
            f"{rows[shortest]:,}. The columns of a table must be equally long."
        )
    return found[0], list(rows), rows[longest]


def open_hdf5(path: str) -> TableFile:
    with h5py.File(path) as file:
        place, names, total = _find_table(path, file)
        is_group = isinstance(file[place], h5py.Group)
        stated = {n: file[place][n].attrs.get("unit", "") for n in names} if is_group else {}
        header = b"\n".join(file.get(place + _ASTROPY_HEADER, ()))

    def pieces(step: int, wanted: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        stems = {*wanted, *(name.partition("[")[0] for name in wanted)} if wanted else set(names)
        with h5py.File(path) as file:
            for start in range(0, max(total, 1), step):
                rows = slice(start, start + step)
                records = None if is_group else file[place][rows]
                columns: dict[str, pa.Array] = {}
                for name in (name for name in names if name in stems):
                    values = file[place][name][rows] if records is None else records[name]
                    columns |= arrow_columns(name, values)
                yield pa.record_batch(columns)

    table = TableFile(
        path,
        "HDF5",
        sample=lambda: next(pieces(SAMPLE_ROWS, None)),
        batches=lambda columns: pieces(max(BATCH_BYTES // (8 * len(names)), 1), columns),
        units={
            n: decoded(unit) if isinstance(unit, bytes) else str(unit) for n, unit in stated.items()
        },
    )
    return described(table, read_description(path, decoded(header))) if header else table
