"""CSV, TSV and spaced text. Cells stay text, so that only the rows in use are ever parsed."""

import re
from collections.abc import Iterator, Sequence
from functools import partial, reduce

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from skysieve.catalog.cells import MISSING_WORDS
from skysieve.catalog.formats.base import TableFile, open_bytes
from skysieve.catalog.formats.layout import DECIMAL_COMMA, TextLayout, find_layout, is_comment
from skysieve.errors import InputError

HEAD_BYTES = 1 << 20
BLOCK_BYTES = 1 << 22


def open_text(path: str, head: bytes) -> TableFile:
    """Open a text table, given its first HEAD_BYTES."""
    raw_lines = head.splitlines(keepends=True)[: -1 if len(head) == HEAD_BYTES else None]
    try:
        lines = [line.decode("utf-8-sig").rstrip("\r\n") for line in raw_lines[:5000]]
    except UnicodeDecodeError:
        raise _not_utf8(path) from None
    layout = find_layout(path, lines)
    offset = sum(map(len, raw_lines[: layout.first_row]))
    first_rows = b"".join(raw_lines[layout.first_row :])
    quoted = b'"' in first_rows

    def sample() -> pa.RecordBatch:
        whole_rows = first_rows if first_rows.count(b'"') % 2 == 0 else b""
        stream = pa.BufferReader(whole_rows)
        empty = pa.record_batch({name: pa.array([], pa.string()) for name in layout.names})
        found = _read(path, stream, layout, quoted, None) if whole_rows else batches(None)
        return next(found, empty)

    def batches(columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        if first_rows:
            with open_bytes(path) as stream:
                stream.read(offset)
                yield from _read(path, stream, layout, quoted, columns)

    return TableFile(path, "text", sample, batches, layout.units, untyped=True)


def _not_utf8(path: str) -> InputError:
    return InputError(
        f"{path} is not UTF-8 text, FITS, Parquet or VOTable. Save it as one of these: "
        'a spreadsheet calls the first "CSV UTF-8".'
    )


def _single_spaced(stream: pa.NativeFile) -> Iterator[pa.NativeFile]:
    """Yield blocks of lines with each run of blanks as one space, which Arrow can split on."""
    rest = b""
    while block := rest + (fresh := stream.read(BLOCK_BYTES)):
        end = max(block.rfind(b"\n"), block.rfind(b"\r")) + 1 if fresh else len(block)
        block, rest = block[:end], block[end:]
        if lines := [b" ".join(line.split()) for line in block.splitlines()]:
            yield pa.BufferReader(b"\n".join(lines) + b"\n")


def _read(
    path: str,
    stream: pa.NativeFile,
    layout: TextLayout,
    quoted: bool,
    columns: Sequence[str] | None,
) -> Iterator[pa.RecordBatch]:
    ragged: list[csv.InvalidRow] = []

    def judge(row: csv.InvalidRow) -> str:
        if is_comment(row.text) or not row.text.strip(f" \t\x1a{layout.separator}"):
            return "skip"
        ragged.append(row)
        return "error"

    reader = partial(
        csv.open_csv,
        read_options=csv.ReadOptions(
            column_names=layout.names, block_size=BLOCK_BYTES, use_threads=False
        ),
        parse_options=csv.ParseOptions(
            delimiter=layout.separator, newlines_in_values=quoted, invalid_row_handler=judge
        ),
        convert_options=csv.ConvertOptions(
            column_types=dict.fromkeys(layout.names, pa.string()),
            null_values=MISSING_WORDS,
            strings_can_be_null=True,
        ),
    )
    try:
        for part in _single_spaced(stream) if layout.separator == " " else [stream]:
            for batch in reader(part):
                batch = _without_filler(batch, layout.names)
                batch = batch if columns is None else batch.select(columns)
                yield _with_decimal_points(batch) if layout.decimal_comma else batch
    except pa.ArrowInvalid as error:
        if ragged:
            raise InputError(
                f"{path}: a row has {ragged[0].actual_columns} cells where the header names "
                f"{ragged[0].expected_columns}: {ragged[0].text[:100]!r}. Mend or remove the row. "
                "If it is the last, the file may have been cut short."
            ) from None
        if "UTF8" in str(error):
            raise _not_utf8(path) from None
        raise


def _without_filler(batch: pa.RecordBatch, names: list[str]) -> pa.RecordBatch:
    """Drop empty rows, comments, and the repeated headers of files joined end to end."""
    first = batch.column(0)
    lowest, highest = (value.as_py() or "" for value in pc.min_max(first).values())
    if not first.null_count and lowest >= "+" and highest < ":":
        return batch
    blank = [pc.equal(pc.utf8_trim_whitespace(c), "").fill_null(True) for c in batch.columns[:2]]
    if pc.any(filler := pc.and_(*blank)).as_py():
        rest = (pc.equal(pc.utf8_trim_whitespace(c), "").fill_null(True) for c in batch.columns[2:])
        filler = reduce(pc.and_, rest, filler)
    comment = pc.match_substring_regex(first, r"^\s*#($|[^N])|^\s*#N[^/]").fill_null(False)
    header = pc.match_substring_regex(batch.column(1), rf"^\s*{re.escape(names[1])}\s*$")
    filler = pc.or_(filler, pc.or_(comment, header.fill_null(False)))
    return batch.filter(pc.invert(filler)) if pc.any(filler).as_py() else batch


def _with_decimal_points(batch: pa.RecordBatch) -> pa.RecordBatch:
    columns = [pc.replace_substring_regex(c, DECIMAL_COMMA, r"\1.\2") for c in batch.columns]
    return pa.record_batch(columns, names=batch.schema.names)
