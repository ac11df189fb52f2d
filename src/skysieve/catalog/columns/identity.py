"""Exact identifiers, and keys that find one object on several rows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from skysieve.arrays import Bools
from skysieve.catalog.columns.rows import ReadingPlan, Rows
from skysieve.catalog.formats.cells import common_type, exact_ids, is_text

Keys = NDArray[np.uint64]
# An odd multiplier with no pattern in its bits: 2^64 over the golden ratio.
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_LONGEST_RUN = 1 << 23


def read_ids(rows: Rows) -> pa.Array | None:
    """Return the rows' identifiers, or None if there are none or they have lost digits."""
    return exact_ids(rows.column("id")) if "id" in rows.file.roles else None


def common_id_type(batches: Iterable[pa.Array | None]) -> pa.DataType | None:
    """Return the type that holds every identifier exactly, or None if row numbers must do."""
    kinds, negative = [], False
    for ids in batches:
        if ids is None:
            return None
        if ids.null_count < len(ids):
            kinds.append(ids.type)
            negative |= ids.type == pa.int64() and np.asarray(ids.drop_null()).min() < 0
    kind = reduce(common_type, kinds) if kinds else None
    return pa.string() if negative and kind == pa.uint64() else kind


def merged_notes(plans: Sequence[ReadingPlan], id_type: pa.DataType | None) -> list[str]:
    """Return the files' notes, each once, and say so if row numbers stand in for identifiers."""
    notes = list(dict.fromkeys(note for plan in plans for note in plan.notes))
    for plan in plans:
        for what, count in Counter((left_out := plan.file.table.left_out).values()).items():
            first = min(number for number in left_out if left_out[number] == what)
            others = f", as were {count - 1:,} more like it" if count > 1 else ""
            notes.append(f"Line {first:,} of {plan.file.path} is {what}, and was left out{others}.")
    if id_type is None:
        named = all("id" in plan.file.roles for plan in plans)
        cause = "lost digits or are empty" if named else "are absent"
        notes.append(f"Identifiers {cause}, so `id` is the row number, counted from 0.")
    return notes


def id_keys(ids: pa.Array) -> Keys:
    if is_text(ids):
        from pandas.util import hash_array

        return hash_array(ids.fill_null("").to_numpy(zero_copy_only=False), categorize=False)
    return np.asarray(ids.fill_null(0) if ids.null_count else ids).view(np.uint64)


def combined_keys(*columns: NDArray[Any]) -> Keys:
    """Hash each row's values to 64 bits."""
    keys = np.zeros(len(columns[0]), np.uint64)
    for values in columns:
        if values.dtype.kind == "f":
            values = np.fmin(values, np.inf, dtype=float)  # NaNs differ in their bits.
        keys ^= values.view(np.uint64)
        for _ in range(2):
            keys ^= keys >> np.uint64(32)
            keys *= _MIXER
    return keys


class SeenKeys:
    """The keys met so far, at 8 bytes each, in sorted runs that merge as they grow."""

    def __init__(self) -> None:
        self._runs: list[Keys] = []

    def add(self, keys: Keys) -> Bools:
        """Remember the keys, and return which were met before, here or in an earlier call."""
        if not len(keys):
            return np.zeros(0, bool)
        ordered = np.sort(keys)
        known = np.zeros(len(keys), bool)
        for run in self._runs:
            known |= run.take(np.searchsorted(run, ordered), mode="clip") == ordered
        known[1:] |= ordered[1:] == ordered[:-1]
        repeated = np.zeros(len(keys), bool)
        if known.any():
            repeated[np.argsort(keys, kind="stable")[known]] = True
        fresh = ordered[~known]
        while self._runs and len(self._runs[-1]) <= min(2 * len(fresh), _LONGEST_RUN):
            fresh = np.concatenate([self._runs.pop(), fresh])
            fresh.sort(kind="stable")
        if len(fresh):
            self._runs.append(fresh)
        return repeated

    def drain(self) -> Keys:
        """Return every key in order, and forget them, so that they are not held twice."""
        keys = np.empty(end := sum(map(len, self._runs)), np.uint64)
        while self._runs:
            run = self._runs.pop()
            keys[end - len(run) : end] = run
            end -= len(run)
        keys.sort()
        return keys
