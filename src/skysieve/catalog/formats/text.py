"""CSV, TSV and spaced text, streamed."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from skysieve.catalog.formats.base import TableFile, open_bytes
from skysieve.catalog.formats.cells import MISSING_WORDS, is_text, natural_type
from skysieve.catalog.formats.layout import (
    COMMENT,
    DECIMAL_COMMA,
    SPREADSHEET_ERROR,
    TextLayout,
    find_layout,
    is_comment,
)
from skysieve.errors import InputError

HEAD_BYTES = 1 << 20
# Arrow parses fastest in blocks that fit the cache, while later steps want fewer, larger batches.
BLOCK_BYTES = 1 << 20
BLOCKS_PER_BATCH = 12
_MAX_LINES_ABOVE_HEADER = 5000


def open_text(path: str, head: bytes) -> TableFile:
    """Open a text table, given its first HEAD_BYTES."""
    raw_lines = head.splitlines(keepends=True)[: -1 if len(head) == HEAD_BYTES else None]
    try:
        lines = [
            line.decode("utf-8-sig").rstrip("\r\n") for line in raw_lines[:_MAX_LINES_ABOVE_HEADER]
        ]
    except UnicodeDecodeError:
        raise _not_utf8(path) from None
    layout = find_layout(path, lines)
    offset = sum(map(len, raw_lines[: layout.first_row]))
    text = _Text(path, layout, offset, sum(map(len, raw_lines)) - offset, b'"' in head[offset:])
    return TableFile(path, "text", text.sample, text.batches, layout.units, untyped=True)


def _not_utf8(path: str) -> InputError:
    return InputError(
        f"{path} is not UTF-8 text, FITS, Parquet or VOTable. Save it as one of these: "
        'a spreadsheet calls the first "CSV UTF-8".'
    )


@dataclass(frozen=True)
class _Text:
    path: str
    layout: TextLayout
    offset: int
    sample_bytes: int
    quoted: bool

    def sample(self) -> pa.RecordBatch:
        """Return the first rows, as text."""
        with open_bytes(self.path) as stream:
            stream.read(self.offset)
            rows = stream.read(self.sample_bytes)
        if rows.count(b'"') % 2 and self.offset + len(rows) > HEAD_BYTES / 2:
            rows = rows[: rows.rfind(b"\n", 0, rows.rfind(b'"')) + 1]  # It ends inside quotes.
        empty = pa.record_batch({name: pa.array([], pa.string()) for name in self.layout.names})
        return self._cleaned(next(self._parse(pa.BufferReader(rows), ()), empty) if rows else empty)

    @cached_property
    def _float_columns(self) -> set[str]:
        sample = self.sample()[:200]
        names = sample.schema.names
        return {name for name in names if natural_type(sample[name], True) == pa.float64()}

    def batches(self, columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        if not self.sample_bytes:
            return
        floats = self._float_columns & set(columns or self.layout.names)
        done = 0
        # Arrow's own conversion is quickest. From the first cell that it rejects, columns stay
        # text, for the code that can mend a cell or say what is wrong with it.
        for as_floats in (floats, ()):
            seen = 0
            try:
                with open_bytes(self.path) as stream:
                    stream.read(self.offset)
                    for batch in self._parse(stream, as_floats):
                        fresh, seen = batch[max(done - seen, 0) :], seen + len(batch)
                        done += len(fresh)
                        yield self._cleaned(fresh, columns)
                return
            except pa.ArrowInvalid:
                if not as_floats:
                    raise

    def _parse(self, stream: pa.NativeFile, floats: Collection[str]) -> Iterator[pa.RecordBatch]:
        names, separator = self.layout.names, self.layout.separator
        ragged: list[csv.InvalidRow] = []

        def judge(row: csv.InvalidRow) -> str:
            if is_comment(row.text) or not row.text.strip(f" \t\x1a{separator}"):
                return "skip"
            ragged.append(row)
            return "error"

        options = (
            csv.ReadOptions(column_names=names, block_size=BLOCK_BYTES, use_threads=False),
            csv.ParseOptions(
                delimiter=separator, newlines_in_values=self.quoted, invalid_row_handler=judge
            ),
            csv.ConvertOptions(
                column_types={n: pa.float64() if n in floats else pa.string() for n in names},
                null_values=MISSING_WORDS,
                strings_can_be_null=True,
                decimal_point="," if self.layout.decimal_comma else ".",
            ),
        )
        parts = _single_spaced(stream) if separator == " " else [stream]
        blocks = (block for part in parts for block in csv.open_csv(part, *options))
        try:
            while group := list(islice(blocks, BLOCKS_PER_BATCH)):
                yield from pa.Table.from_batches(group).combine_chunks().to_batches()
        except pa.ArrowInvalid as error:
            if ragged:
                raise InputError(
                    f"{self.path}: a row has {ragged[0].actual_columns} cells where the header "
                    f"names {len(names)}: {ragged[0].text[:100]!r}. Mend or remove the row. If "
                    "it is the last, the file may have been cut short."
                ) from None
            if "UTF8" in str(error):
                raise _not_utf8(self.path) from None
            raise

    def _cleaned(
        self, batch: pa.RecordBatch, columns: Sequence[str] | None = None
    ) -> pa.RecordBatch:
        batch = _without_filler(batch).select(columns or self.layout.names)
        if not self.layout.decimal_comma:
            return batch
        pointed = [
            pc.replace_substring_regex(cells, DECIMAL_COMMA, r"\1.\2") if is_text(cells) else cells
            for cells in batch.columns
        ]
        return pa.record_batch(pointed, names=batch.schema.names)


def _single_spaced(stream: pa.NativeFile) -> Iterator[pa.NativeFile]:
    """Yield blocks of lines with each run of blanks as one space, which Arrow can split on."""
    rest = b""
    while block := rest + (fresh := stream.read(BLOCK_BYTES)):
        end = max(block.rfind(b"\n"), block.rfind(b"\r")) + 1 if fresh else len(block)
        block, rest = block[:end], block[end:]
        if lines := [b" ".join(line.split()) for line in block.splitlines()]:
            yield pa.BufferReader(b"\n".join(lines) + b"\n")


def _is_blank(cells: pa.Array) -> pa.Array:
    if not is_text(cells):
        return cells.is_null()
    return pc.equal(pc.utf8_trim_whitespace(cells), "").fill_null(True)


def _without_filler(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Drop empty rows, comments, and the repeated headers of files joined end to end."""
    first = batch.column(0)
    if not first.null_count:
        if not is_text(first):
            return batch
        lowest, highest = (value.as_py() or "" for value in pc.min_max(first).values())
        if lowest >= "+" and highest < ":":
            return batch
    if pc.any(filler := _is_blank(first)).as_py():
        filler = reduce(pc.and_, map(_is_blank, batch.columns[1:]), filler)
    if is_text(first):
        comment = pc.match_substring_regex(first, COMMENT)
        comment = pc.and_not(comment, pc.match_substring_regex(first, SPREADSHEET_ERROR))
        filler = pc.or_(filler, comment.fill_null(False))
    if is_text(second := batch.column(1)):
        header = pc.equal(pc.utf8_trim_whitespace(second), batch.schema.names[1])
        filler = pc.or_(filler, header.fill_null(False))
    return batch.filter(pc.invert(filler)) if pc.any(filler).as_py() else batch
