"""What every format's reader gives."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from skysieve.errors import InputError

SAMPLE_ROWS = 5000
BATCH_BYTES = 16_000_000
MAX_VECTOR_LENGTH = 12
_CAPPED = re.compile(r"QUERY_STATUS\W+OVERFLOW|truncated result")
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh9": "bz2", b"\x28\xb5\x2f\xfd": "zstd"}


@dataclass(frozen=True)
class TableFile:
    path: str
    format: str
    sample: Callable[[], pa.RecordBatch]
    """Reads the first rows."""
    batches: Callable[[Sequence[str] | None], Iterator[pa.RecordBatch]]
    """Streams every row, with at least the named columns. None names them all."""
    units: Mapping[str, str] = field(default_factory=dict)
    untyped: bool = False
    """Whether numbers arrive as text."""
    positions: Mapping[str, str] = field(default_factory=dict)
    """Role to column name, where the file says which columns hold positions and motions."""
    left_out: Mapping[int, str] = field(default_factory=dict)
    """By line number, what has been met that looks like a row and is not one."""


def open_bytes(path: str) -> pa.NativeFile:
    """Open a file, decompressing it if it is compressed."""
    with pa.OSFile(path) as file:
        start = file.read(4)
    kinds = (kind for magic, kind in _COMPRESSIONS.items() if start.startswith(magic))
    return pa.input_stream(path, compression=next(kinds, None))


def refuse_if_capped(path: str, remark: str) -> None:
    """Refuse a download in which the archive remarks that it stopped at its limit on rows."""
    if _CAPPED.search(remark):
        raise InputError(
            f"{path} is cut short: the archive stopped at its limit on rows, and says "
            f"{remark.strip()[:100]!r}. Download it again with a higher limit, or in parts."
        )


def distinct_names(names: Sequence[str]) -> list[str]:
    """Name the unnamed columns, and number the repeated ones as `ra`, `ra (2)`."""
    copies: dict[str, int] = {}
    for position, name in enumerate(names, 1):
        name = candidate = name.strip() or f"column_{position}"
        while candidate in copies:
            copies[name] += 1
            candidate = f"{name} ({copies[name]})"
        copies[candidate] = 1
    return list(copies)


def arrow_columns(name: str, values: Any) -> dict[str, pa.Array]:
    """Convert a NumPy column, masked or not. A vector becomes `name[0]`, `name[1]` and so on."""
    if values.ndim == 2 and values.shape[1] <= MAX_VECTOR_LENGTH:
        parts = (arrow_columns(f"{name}[{k}]", values[:, k]) for k in range(values.shape[1]))
        return {key: column for part in parts for key, column in part.items()}
    data = np.asarray(np.ma.getdata(values))
    if data.ndim != 1 or data.dtype.kind in "Vc":
        return {}
    if data.dtype.kind == "O":
        if not all(isinstance(value, str | bytes) for value in data):
            return {}
        data = np.array(data.tolist(), None if len(data) else str)
    if data.dtype.kind == "S":
        data = np.strings.decode(data, "utf-8", "backslashreplace")
    mask = np.ma.getmaskarray(values) if np.ma.is_masked(values) else None
    return {name: pa.array(data.astype(data.dtype.newbyteorder("=")), mask=mask)}
