"""Where a text catalogue's header and rows are, and what separates its cells."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from skysieve.catalog.columns.aliases import meaning_of
from skysieve.catalog.formats.base import distinct_names
from skysieve.catalog.formats.cells import MISSING_WORDS, NUMBER
from skysieve.errors import InputError

SEPARATORS = ("\t", ";", "|", ",", " ")
DECIMAL_COMMA = r"^(\s*[-+\x{2212}]?\d*),(\d+(?:[eE][-+]?\d+)?\s*)$"
COMMENT = r"^\s*#"
SPREADSHEET_ERROR = r"^\s*#(N/A|NAME\?|[A-Z/0]+!)"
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
    decimal_comma: bool


def is_comment(line: str) -> bool:
    return bool(re.match(COMMENT, line)) and not re.match(SPREADSHEET_ERROR, line)


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _count_numbers(cells: list[str]) -> int:
    plain = (cell.replace(",", ".").replace("\u2212", "-") for cell in cells)
    return sum(bool(_NUMERIC.fullmatch(cell)) for cell in plain)


def _is_data(cells: list[str]) -> bool:
    is_rule = all(set(cell) <= set("-=") for cell in cells)
    return not is_rule and (_count_numbers(cells) > 0 or all(c in MISSING_WORDS for c in cells))


def _header_merit(cells: list[str]) -> tuple[int, int]:
    names = {cell for cell in cells if re.search(r"[^\W\d]", cell) and not _count_numbers([cell])}
    return sum(meaning_of(name) is not None for name in names), len(names)


def _layout_with(lines: list[str], separator: str) -> TextLayout | None:
    above: dict[int, list[str]] = {}
    body: list[list[str]] = []
    for index, line in enumerate(lines):
        cells = _cells(line.lstrip().lstrip("#") if is_comment(line) else line, separator)
        numbers = 0 if is_comment(line) else _count_numbers(cells)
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
    units: dict[str, str] = {}
    for first_row in range(at + 1, len(lines) + 1):
        if first_row == len(lines) or is_comment(lines[first_row]):
            continue
        cells = _cells(lines[first_row], separator)
        if _is_data(cells):
            break
        if not units and len(cells) == width:
            units = {name: unit for name, unit in zip(names, cells, strict=True) if unit}
    cells = [cell for row in body for cell in row if _count_numbers([cell])]
    commas, points = (sum(mark in cell for cell in cells) for mark in ",.")
    return TextLayout(separator, names, units, first_row, decimal_comma=commas > points)


def find_layout(path: str, lines: list[str]) -> TextLayout:
    """Find the layout from a file's first lines."""
    filled_at = [at for at, line in enumerate(lines) if line.strip() and not is_comment(line)]
    filled = [lines[at] for at in filled_at]
    lines = lines[: filled_at[_LINES_TO_SEARCH]] if len(filled) > _LINES_TO_SEARCH else lines
    if layouts := [found for mark in SEPARATORS if (found := _layout_with(lines, mark))]:
        return max(layouts, key=lambda layout: _header_merit(layout.names)[0])
    if not filled:
        raise InputError(f"{path} holds no table: it is empty, or has only comments.")
    for separator in SEPARATORS:
        rows = [_cells(line, separator) for line in filled[:_ROWS_TO_JUDGE]]
        header = max(rows, key=_header_merit)
        widths = Counter(len(row) for row in rows if _count_numbers(row) >= 2)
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
