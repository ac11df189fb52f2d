"""Sorting a text catalogue's lines into rows, filler and faults, one line at a time."""

import csv
import re
from dataclasses import dataclass, field

from skysieve.catalog.formats.base import distinct_names, refuse_if_capped
from skysieve.catalog.formats.layout import (
    SUMMARY_LABEL,
    TextLayout,
    count_numbers,
    is_comment,
    is_header,
    is_row,
    split_cells,
)
from skysieve.catalog.formats.lines import decoded
from skysieve.errors import InputError

# A row that quotes carry over several lines is taken for an open quote beyond this length.
_MAX_BROKEN_ROW = 20_000
# A line that starts with a number and holds a decimal is no comment, total, header or empty row.
_STARTS_AS_ROW = re.compile(r"\s*[-+]?\d.*\d\.\d")


@dataclass(frozen=True)
class Screen:
    path: str
    layout: TextLayout
    left_out: dict[int, str] = field(default_factory=dict)
    """As `TableFile.left_out`."""

    def rows(self, number: int, block: bytes) -> tuple[bytes, bytes]:
        """Return a block's rows, and its last lines if they end inside quotes."""
        separator, width = self.layout.separator, len(self.layout.names)
        lines, rows, start, pending = block.splitlines(keepends=True), [], 0, ""
        for at, raw in enumerate(lines):
            start, line = (start if pending else at), pending + decoded(raw).rstrip("\r\n")
            if pending and len(line) > _MAX_BROKEN_ROW:
                raise self.open_quote(number + start, line)
            if '"' not in line:
                line = " ".join(line.split()) if separator == " " else line
                if line.count(separator) == width - 1 and _STARTS_AS_ROW.match(line):
                    rows.append(line)
                    continue
            elif not is_comment(line) and self.ends_in_quotes(line):
                pending = line + "\n"
                continue
            pending = ""
            if cells := self._row_in(number + start, line):
                rows.append(separator.join('"' + c.replace('"', '""') + '"' for c in cells))
        unfinished = b"".join(lines[start:]) if pending else b""
        return "".join(row + "\n" for row in rows).encode(), unfinished

    def ends_in_quotes(self, line: str) -> bool:
        return any(cell.endswith("\n") for cell in self._unstripped(line + "\n")[-1:])

    def _unstripped(self, line: str) -> list[str]:
        return next(csv.reader([line], delimiter=self.layout.separator, skipinitialspace=True))

    def open_quote(self, number: int, line: str) -> InputError:
        return self._fault(
            number, "opens a quote that it does not close", line, "Close it, or remove it."
        )

    def _fault(self, number: int, what: str, line: str, fix: str) -> InputError:
        shown = line.partition("\n")[0][:200]
        return InputError(f"{self.path}: line {number:,} {what}: {shown!r}. {fix}")

    def _row_in(self, number: int, line: str) -> list[str] | None:
        """Return a line's cells, or None if it is filler."""
        names, separator = self.layout.names, self.layout.separator
        cells = split_cells(line, separator)
        # Quotes may hold line breaks, but not the rest of one row and the start of the next.
        broken = [cell for cell in self._unstripped(line) if "\n" in cell] if "\n" in line else []
        if any(cell.count(separator) >= len(names) - 1 for cell in broken):
            raise self.open_quote(number, line)
        label = next((cell for cell in cells if cell.strip("\x1a")), None)
        if label is None:
            return None
        padded = cells if is_comment(line) else cells + [""] * (len(names) - len(cells))
        if is_header(padded, names):
            if list(map(str.casefold, distinct_names(padded))) != list(map(str.casefold, names)):
                fix = "Keep tables with different columns in separate files, and list them all."
                raise self._fault(number, "is a second header, unlike the first", line, fix)
            return None
        marks = re.match(r"\s*(#+)[^#\s]", line) if is_comment(line) else None
        is_numeric = is_row(cells, len(names)) or count_numbers(cells[1:]) > len(cells) / 2
        if marks and self.layout.hash_ids and is_numeric:
            cells[0] = label = marks[1] + cells[0]
        elif is_comment(line):
            refuse_if_capped(self.path, line)
            if is_row(cells, len(names)):
                self.left_out[number] = "a row that is commented out"
            return None
        if self.layout.totals and re.match(SUMMARY_LABEL, label):
            self.left_out[number] = "a total or an average"
            return None
        if len(cells) != len(names):
            what = f"has {len(cells)} cells where the header names {len(names)}"
            fix = "Mend or remove the row. If it is the last, the file may have been cut short."
            raise self._fault(number, what, line, fix)
        return cells
