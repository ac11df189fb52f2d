"""ECSV, streamed as the text that it is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from textwrap import dedent

import pyarrow as pa
import pyarrow.compute as pc

from skysieve.catalog.formats.base import MAX_VECTOR_LENGTH, TableFile
from skysieve.catalog.formats.layout import TextLayout, split_cells
from skysieve.catalog.formats.lines import decoded, line_blocks
from skysieve.catalog.formats.serialized import described, read_description
from skysieve.catalog.formats.text import TextTable
from skysieve.errors import InputError


def _header(path: str) -> list[str]:
    """Return the lines down to the one that names the columns."""
    lines = []
    for _, block in line_blocks(path):
        for line in map(decoded, block.split(b"\n")[:-1]):
            lines.append(line.strip())
            if lines[-1] and not lines[-1].startswith("#"):
                return lines
    raise InputError(f"{path} is not a valid ECSV file: it ends within its header.")


def open_ecsv(path: str) -> TableFile:
    *comments, header = _header(path)
    yaml = [line[1:] for line in comments if line and not line.startswith(("##", "# %ECSV"))]
    description = read_description(path, dedent("\n".join(yaml)))
    names = [column["name"] for column in description["datatype"]]
    separator = description.get("delimiter", " ")
    if separator not in (" ", ",") or split_cells(header, separator) != [n.strip() for n in names]:
        raise InputError(
            f"{path} is not a valid ECSV file: line {len(comments) + 1} does not name the columns "
            "that its header describes."
        )
    is_named = description["datatype"][0].get("datatype") == "string"
    layout = TextLayout(separator, names, {}, len(comments) + 1, hash_ids=is_named)
    table = TextTable(path, layout, strict=True).as_file("ECSV")
    shapes = {
        c["name"]: re.search(r"\[(\d+)\]$", c.get("subtype", "")) for c in description["datatype"]
    }
    lengths = {n: int(s[1]) for n, s in shapes.items() if s and int(s[1]) <= MAX_VECTOR_LENGTH}
    return described(_with_vectors(table, lengths) if lengths else table, description)


def _with_vectors(table: TableFile, lengths: dict[str, int]) -> TableFile:
    """Split cells such as `[1.5,null]` into the columns `name[0]` and `name[1]`."""

    def split(batch: pa.RecordBatch) -> pa.RecordBatch:
        columns: dict[str, pa.Array] = {}
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            if name not in lengths:
                columns[name] = column
                continue
            cells = pc.split_pattern(pc.utf8_trim(column, "[] "), ",")
            columns |= {f"{name}[{k}]": pc.list_element(cells, k) for k in range(lengths[name])}
        return pa.record_batch(columns)

    def batches(_: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        return map(split, table.batches(None))

    return replace(table, sample=lambda: split(table.sample()), batches=batches)
