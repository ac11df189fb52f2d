"""CSV, TSV and spaced text, streamed.

Arrow reads a block as it stands if that gives one plain row for each line. Any other block is
screened first, so that no line is lost unseen.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from skysieve.catalog.formats.base import TableFile, refuse_if_capped
from skysieve.catalog.formats.cells import MISSING_WORDS, any_match, is_text, natural_type
from skysieve.catalog.formats.layout import DECIMAL_COMMA, SUMMARY_LABEL, TextLayout, find_layout
from skysieve.catalog.formats.lines import count_lines, decoded, line_blocks
from skysieve.catalog.formats.screening import Screen

# Later steps want fewer, larger batches than Arrow's parser does.
BLOCKS_PER_BATCH = 12
_MAX_LINES_ABOVE_HEADER = 5000


def first_lines(path: str) -> list[str]:
    blocks = islice(line_blocks(path), 2)
    lines = (line for _, block in blocks for line in block.split(b"\n")[:-1])
    return [decoded(line).strip("\r") for line in islice(lines, _MAX_LINES_ABOVE_HEADER)]


def open_text(path: str) -> TableFile:
    lines = first_lines(path)
    layout = find_layout(path, lines)
    for line in lines[: layout.first_row]:
        refuse_if_capped(path, line)
    return TextTable(path, layout).as_file("text")


@dataclass(frozen=True)
class TextTable:
    path: str
    layout: TextLayout
    strict: bool = False
    """Whether the format promises one separator between cells, and an end to every line."""

    def as_file(self, kind: str) -> TableFile:
        return TableFile(
            self.path,
            kind,
            self.sample,
            self.batches,
            self.layout.units,
            untyped=True,
            left_out=self._screen.left_out,
        )

    def sample(self) -> pa.RecordBatch:
        """Return the first rows, as text."""
        names = self.layout.names
        empty = pa.record_batch({name: pa.array([], pa.string()) for name in names})
        tables = self._tables(names, floats=())
        return next((self._pointed(batch) for t in tables for batch in t.to_batches()), empty)

    def batches(self, columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        wanted = list(columns or self.layout.names)
        tables = self._tables(wanted, self._float_columns)
        for _, alike in groupby(tables, lambda table: table.schema):
            while group := list(islice(alike, BLOCKS_PER_BATCH)):
                yield from map(self._pointed, pa.concat_tables(group).combine_chunks().to_batches())

    @cached_property
    def _screen(self) -> Screen:
        return Screen(self.path, self.layout)

    @cached_property
    def _float_columns(self) -> list[str]:
        sample = self.sample()[:200]
        return [n for n in sample.schema.names if natural_type(sample[n], True) == pa.float64()]

    def _tables(self, wanted: list[str], floats: Sequence[str]) -> Iterator[pa.Table]:
        unfinished, number = b"", 0
        for number, block in line_blocks(self.path, self.layout.first_row, self.strict):
            number -= count_lines(unfinished)
            table = None if unfinished else self._as_it_stands(block, wanted, floats)
            if table is None:
                block = unfinished + block
                rows, unfinished = self._screen.rows(number, block)
                number += count_lines(block) - count_lines(unfinished)
                table = self._parse(rows, wanted, floats) if rows else None
            if table:
                yield table.select(wanted)
        if unfinished:
            raise self._screen.open_quote(number, decoded(unfinished))

    def _as_it_stands(
        self, block: bytes, wanted: list[str], floats: Sequence[str]
    ) -> pa.Table | None:
        """Return a block's rows, or None if one of its lines may be something else."""
        first = self.layout.names[0]
        if self.layout.separator == " " and not self.strict:
            block = b"".join([b" ".join(line.split()) + b"\n" for line in block.splitlines()])
        try:
            table = self._parse(block, list(dict.fromkeys([*wanted, first, *floats[:1]])), floats)
        except pa.ArrowInvalid:
            return None
        last_line = decoded(block[block.rfind(b"\n", 0, -1) + 1 :]).rstrip()
        if len(table) != count_lines(block) or self._screen.ends_in_quotes(last_line):
            return None
        # A header would put a name in every column.
        has_no_header = any(map(_holds_only_numbers, sorted(table.columns, key=is_text)))
        return table if has_no_header and not _may_be_filler(table[first]) else None

    def _parse(self, rows: bytes, wanted: list[str], floats: Collection[str]) -> pa.Table:
        def read(floats: Collection[str]) -> pa.Table:
            return csv.read_csv(
                pa.BufferReader(rows),
                csv.ReadOptions(
                    column_names=self.layout.names, block_size=len(rows) + 1, use_threads=False
                ),
                csv.ParseOptions(delimiter=self.layout.separator),
                csv.ConvertOptions(
                    column_types={n: pa.float64() if n in floats else pa.string() for n in wanted},
                    include_columns=wanted,
                    null_values=MISSING_WORDS,
                    strings_can_be_null=True,
                    decimal_point="," if self.layout.decimal_comma else ".",
                ),
            )

        # Arrow's own conversion is quickest. If it rejects a cell, columns stay text, for the
        # code that can mend a cell or say what is wrong with it.
        with suppress(pa.ArrowInvalid):
            return read(set(floats))
        return read(())

    def _pointed(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        if not self.layout.decimal_comma:
            return batch
        pointed = [
            pc.replace_substring_regex(cells, DECIMAL_COMMA, r"\1.\2") if is_text(cells) else cells
            for cells in batch.columns
        ]
        return pa.record_batch(pointed, names=batch.schema.names)


def _holds_only_numbers(cells: pa.ChunkedArray) -> bool:
    return not is_text(cells) or not (cells.null_count or any_match(cells, r"^\s*([^-+.\d\s]|$)"))


def _may_be_filler(first_cells: pa.ChunkedArray) -> bool:
    """Whether a row may be empty, a comment or a total."""
    if first_cells.null_count or not is_text(first_cells):
        return bool(first_cells.null_count)
    lowest, highest = (value.as_py() for value in pc.min_max(first_cells).values())
    all_numbers = lowest >= "+" and highest < ":"
    return not all_numbers and any_match(first_cells, rf"{SUMMARY_LABEL}|^\s*(#|$)")
