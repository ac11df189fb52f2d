"""Where a text catalogue's header and rows are, and what separates its cells."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import product

from skysieve.catalog.columns.aliases import meaning_of
from skysieve.catalog.formats.base import distinct_names
from skysieve.catalog.formats.cells import MISSING_WORDS, NUMBER
from skysieve.catalog.formats.lines import MAX_LINE_BYTES
from skysieve.errors import InputError

SEPARATORS = ("\t", ";", "|", ",", " ")
DECIMAL_COMMA = r"^(\s*[-+\x{2212}]?\d*),(\d+(?:[eE][-+]?\d+)?\s*)$"
SUMMARY_LABEL = r"(?i)^\s*(grand |sub-?)?(totals?|sum|average|avg|mean|median)([ :][^.]*)?$"
# A spreadsheet's errors, such as #N/A and #REF!, are cells.
_COMMENT = re.compile(r"\s*#(?!N/A|NAME\?|[A-Z/0]+!)")
_BRACKETS = re.compile(r"^[(\[](.*)[)\]]$")
_ROWS_TO_JUDGE = 60
_LINES_TO_SEARCH = 400
_NUMERIC = re.compile(rf"{NUMBER}|[-+]?\d+([ :]\d+){{2}}(\.\d*)?")


@dataclass(frozen=True)
class TextLayout:
    separator: str
    names: list[str]
    units: dict[str, str]
    first_row: int
    """The index of the line where the data start."""
    decimal_comma: bool = False
    hash_ids: bool = False
    """Whether `#12` at the start of a row is a name. Among numbers, the row is commented out."""
    totals: bool = False
    """Whether a row labelled `Total` is one. It is not if that is a column's usual value."""


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def split_cells(line: str, separator: str) -> list[str]:
    """Return a line's cells, without the # of a comment."""
    if is_comment(line):
        line = line.lstrip().lstrip("#")
    if separator == " ":
        line = re.sub(r"[^\S\n]", " ", line).strip()
    cells = next(
        csv.reader([line[:MAX_LINE_BYTES]], delimiter=separator, skipinitialspace=True), []
    )
    return [cell.strip() for cell in cells]


def count_numbers(cells: list[str]) -> int:
    plain = (cell.replace(",", ".").replace("\u2212", "-") for cell in cells)
    return sum(bool(_NUMERIC.fullmatch(cell)) for cell in plain)


def _is_data(cells: list[str]) -> bool:
    """Whether a line under the header is a row, and not units or a rule."""
    filled = [cell for cell in cells if not set(cell) <= set("-=")]
    only_an_id = filled == cells[:1] and bool(re.search(r"\d", "".join(filled)))
    return only_an_id or count_numbers(filled) > 0 or any(c in MISSING_WORDS[1:] for c in filled)


def is_row(cells: list[str], width: int) -> bool:
    return len(cells) == width and count_numbers(cells) >= 2


def is_header(cells: list[str], names: list[str]) -> bool:
    """Whether a line names the columns, in this way or another."""
    if len(cells) != len(names) or count_numbers(cells):
        return False
    known = {name.casefold() for name in names}
    return sum(c.casefold() in known or bool(meaning_of(c)) for c in cells) > len(cells) / 2


def _header_merit(cells: list[str]) -> tuple[int, int]:
    names = {cell for cell in cells if re.search(r"[^\W\d]", cell) and not count_numbers([cell])}
    return sum(meaning_of(name) is not None for name in names), len(names)


def _layout_with(path: str, lines: list[str], separator: str) -> TextLayout | None:
    above: dict[int, list[str]] = {}
    body: list[list[str]] = []
    for index, line in enumerate(lines):
        cells = split_cells(line, separator)
        numbers = 0 if is_comment(line) else count_numbers(cells)
        if numbers >= 2 and (body or numbers > _header_merit(cells)[0] + 1 or above):
            body.append(cells)
            if len(body) == _ROWS_TO_JUDGE:
                break
        elif len(body) < 3 and _header_merit(cells)[1] >= 2:
            above[index] = cells

    def fits(header: list[str]) -> bool:
        if not body:
            return _header_merit(header)[0] >= 2
        extra = (any(row[len(header) :]) for row in body if len(row) == width)
        return not any(extra) and not any(header[width:])

    width = Counter(map(len, body)).most_common(1)[0][0] if body else 0
    candidates = [index for index, cells in above.items() if fits(cells)]
    if not candidates:
        return None
    at = max(candidates, key=lambda i: (_header_merit(above[i]), not is_comment(lines[i])))
    rivals = (
        cells for i, cells in above.items() if is_comment(lines[at]) or not is_comment(lines[i])
    )
    if _header_merit(above[at])[0] + 1 < max(_header_merit(cells)[0] for cells in rivals):
        return None  # The true header does not fit the rows.
    width = width or len(above[at])
    names = distinct_names((above[at] + [""] * width)[:width])
    _refuse_rows_above(path, lines[:at], separator, width)
    units, first_row = _units_and_first_row(lines, at, separator, names)
    cells = [cell for row in body for cell in row if count_numbers([cell])]
    commas, points = (sum(mark in cell for cell in cells) for mark in ",.")
    firsts = [row[0] for row in body if not re.match(SUMMARY_LABEL, row[0])]
    filled = [cell for cell in firsts if cell not in MISSING_WORDS]
    hash_ids = not 0 < count_numbers(filled) == len(filled)
    totals = len(body) - len(firsts) <= len(body) / 4 + 1
    return TextLayout(separator, names, units, first_row, commas > points, hash_ids, totals)


def _units_and_first_row(
    lines: list[str], header_at: int, separator: str, names: list[str]
) -> tuple[dict[str, str], int]:
    units: dict[str, str] = {}
    for at in range(header_at + 1, len(lines)):
        cells, plain = split_cells(lines[at], separator), not is_comment(lines[at])
        if is_header(cells, names) or is_row(cells, len(names)) or (plain and _is_data(cells)):
            return units, at
        if plain and not units and len(cells) == len(names):
            units = {n: _BRACKETS.sub(r"\1", u) for n, u in zip(names, cells, strict=True) if u}
    return units, len(lines)


def _refuse_rows_above(path: str, titles: list[str], separator: str, width: int) -> None:
    for number, line in enumerate(titles, 1):
        cells = split_cells(line, separator)
        if not is_comment(line) and is_row(cells, width) and count_numbers(cells) > width / 2:
            raise InputError(
                f"{path}: line {number} is a row of numbers above the header, which is on line "
                f"{len(titles) + 1}. Put one header above all the rows."
            )


def _refuse_other_separator(path: str, lines: list[str]) -> None:
    """Refuse a header that fits the first row only if it is split in another way."""
    for at, line in enumerate(lines):
        for mark in () if is_comment(line) else SEPARATORS:
            if count_numbers(row := split_cells(line, mark)) < 2:
                continue
            fitting = {
                other: above
                for above, other in product(range(at), reversed(SEPARATORS))
                if _header_merit(split_cells(lines[above], other))[1] == len(row)
            }
            if fitting and mark not in fitting:
                other, above = fitting.popitem()
                raise InputError(
                    f"{path}: the names on line {above + 1} are separated by {other!r}, but "
                    f"the cells of the rows by {mark!r}. Use {mark!r} in the header too."
                )
            return


def find_layout(path: str, lines: list[str]) -> TextLayout:
    """Find the layout from a file's first lines."""
    filled_at = [at for at, line in enumerate(lines) if line.strip() and not is_comment(line)]
    filled = [lines[at] for at in filled_at]
    lines = lines[: filled_at[_LINES_TO_SEARCH]] if len(filled) > _LINES_TO_SEARCH else lines
    if layouts := [found for mark in SEPARATORS if (found := _layout_with(path, lines, mark))]:
        layout = max(layouts, key=lambda layout: _header_merit(layout.names)[0])
        below = (line for line in lines[layout.first_row :] if not is_comment(line))
        if not any(is_row(split_cells(row, layout.separator), len(layout.names)) for row in below):
            _refuse_other_separator(path, lines)
        return layout
    if not filled:
        raise InputError(f"{path} holds no table: it is empty, or has only comments.")
    _refuse_other_separator(path, lines)
    for separator in SEPARATORS:
        rows = [split_cells(line, separator) for line in filled[:_ROWS_TO_JUDGE]]
        header = max(rows, key=_header_merit)
        widths = Counter(len(row) for row in rows if count_numbers(row) >= 2)
        if _header_merit(header)[0] >= 2 and widths:
            raise InputError(
                f"{path}: the header names {len(header)} columns, but the rows have "
                f"{widths.most_common(1)[0][0]} cells. Give each column one name, and use a "
                "decimal point if commas separate the cells."
            )
    raise InputError(
        f"{path} has no header row that names its columns above rows of numbers. It starts with "
        f"{filled[0][:80]!r}. Add a first line such as `ra,dec,g,r`."
    )
