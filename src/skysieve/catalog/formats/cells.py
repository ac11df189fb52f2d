"""Turning a column's cells into numbers and exact identifiers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysieve.arrays import Floats

MISSING_WORDS = (
    *("", "null", "NULL", "Null", "nan", "NaN", "NAN", "None", "none", "NA", "N/A", "n/a"),
    *("#N/A", "-", "--", "---", "...", "\\N", "<NA>", "masked", "INDEF", "\u2013", "\u2014"),
)
NUMBER = r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?"
# Text that a number would not give back: 007, 0x1F, and more digits than a float holds.
_PADDED = r"^\s*0(\d+|[xX]\w+)\s*$"
_LONG = r"^\s*\d{16,}(\.0+)?\s*$"
_LARGEST_EXACT_FLOAT = 2**53


class BadCellError(ValueError):
    """Cells that are not numbers: how many, and the index and text of the first."""

    def __init__(self, count: int, index: int, text: str) -> None:
        super().__init__(f"{text!r} is not a number")
        self.count, self.index, self.text = count, index, text


def is_text(column: pa.Array) -> bool:
    return bool(pa.types.is_string(column.type))


def tidy(column: pa.Array) -> pa.Array:
    """Strip a text column's padding, and make nulls of the words that mean a missing value."""
    trimmed = pc.utf8_trim_whitespace(column)
    return pc.if_else(pc.is_in(trimmed, pa.array(MISSING_WORDS)), None, trimmed)


def ascii_signs(column: pa.Array) -> pa.Array:
    return pc.replace_substring(tidy(column), "\u2212", "-")


def _casts(column: pa.Array, kind: pa.DataType) -> pa.Array | None:
    try:
        # A failing cast is slow, so a few cells go first.
        column[:16].cast(kind)
        return column.cast(kind)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def to_floats(column: pa.Array) -> pa.Array:
    """Return a column as floats, or raise BadCellError."""
    if pa.types.is_floating(column.type):
        return column
    if pa.types.is_integer(column.type):
        return column.cast(pa.float64(), safe=False)
    if (floats := _casts(column, pa.float64())) is not None:
        return floats
    text = ascii_signs(column.cast(pa.string()))
    if (floats := _casts(text, pa.float64())) is not None:
        return floats
    bad = pc.indices_nonzero(pc.invert(pc.match_substring_regex(text, f"^{NUMBER}$")))
    raise BadCellError(len(bad), bad[0].as_py(), text[bad[0].as_py()].as_py())


def to_numpy(column: pa.Array) -> Floats:
    """Return a column's numbers, with NaN where they are missing."""
    numbers: Floats = to_floats(column).to_numpy(zero_copy_only=False)
    return numbers


def any_match(column: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(column, pattern)).as_py())


def _is_padded(column: pa.Array) -> bool:
    # Only text that sorts before "1" can be, and comparing is quicker than matching.
    return any_match(column.filter(pc.less(column, "1")), _PADDED)


def convert(column: pa.Array, kind: pa.DataType) -> pa.Array | None:
    """Return a column as `kind`, or None if that would change a value."""
    if column.type == kind and not is_text(column):
        return column
    if not is_text(column):
        return _casts(column, kind)
    if pa.types.is_string(kind):
        return tidy(column)
    if _is_padded(column) or (pa.types.is_floating(kind) and any_match(column, _LONG)):
        return None
    converted = _casts(column, kind)
    return _casts(ascii_signs(column), kind) if converted is None else converted


def natural_type(column: pa.Array, from_text: bool) -> pa.DataType:
    """Return the narrowest type that holds a column exactly."""
    if not from_text or not is_text(column):
        return column.type
    column = tidy(column)
    if column.null_count == len(column):
        return pa.null()
    # Long whole numbers are identifiers, even with ".0" after them, and a float would round them.
    long = any_match(column, _LONG)
    whole = pc.all(pc.match_substring_regex(column, r"^[-+]?\d+$")).as_py()
    kinds = (pa.int64(), pa.uint64()) if whole or long else (pa.float64(),)
    return next((kind for kind in kinds if convert(column, kind) is not None), pa.string())


def common_type(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    """Return a type that holds the values of both."""
    if first == second or pa.types.is_null(second):
        return first
    if pa.types.is_null(first):
        return second
    kinds = (first, second)
    if all(map(pa.types.is_integer, kinds)):
        return pa.uint64() if pa.uint64() in kinds else pa.int64()
    numeric = all(pa.types.is_integer(kind) or pa.types.is_floating(kind) for kind in kinds)
    return pa.float64() if numeric else pa.string()


def exact_ids(column: pa.Array) -> pa.Array | None:
    """Return identifiers as int64, uint64 or text, or None if they have lost digits."""
    if is_text(column):
        return _ids_from_text(column)
    if pa.types.is_floating(column.type):
        limit = 2**24 if column.type == pa.float32() else _LARGEST_EXACT_FLOAT
        column = pc.if_else(pc.is_nan(column), None, column)
        fits = (pc.max(pc.abs(column)).as_py() or 0) < limit
        return _casts(column, pa.int64()) if fits else None
    for kind in (pa.int64(), pa.uint64()):
        if (ids := _casts(column, kind)) is not None:
            return None if _rounded_by_spreadsheet(ids) else ids
    return column.cast(pa.string())


def _ids_from_text(column: pa.Array) -> pa.Array | None:
    for tidied in (False, True):
        text = tidy(column) if tidied else column
        if _is_padded(text):
            return tidy(text)
        for kind in (pa.int64(), pa.uint64()):
            if (ids := _casts(text, kind)) is not None:
                return exact_ids(ids)
    if any_match(text, r"^\d([.,]\d+)?[eE]\+\d+$|^\d\.\d+[eE]\d+$"):
        return None
    if pc.all(pc.match_substring_regex(text, r"^\d+(\.0+)?$")).as_py():
        whole = pc.replace_substring_regex(text, r"\.0+$", "")
        return text if whole.equals(text) else _ids_from_text(whole)
    return text


def _rounded_by_spreadsheet(ids: pa.Array) -> bool:
    """Spreadsheets keep 15 digits, and write zeros for the rest."""
    values = np.asarray(ids.drop_null())
    long = values[values >= 10**17]
    return len(long) >= 3 and not (long[:100] % 1000).any()
