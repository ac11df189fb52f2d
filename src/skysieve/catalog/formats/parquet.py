"""Parquet files, streamed."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from skysieve.catalog.formats.base import (
    BATCH_BYTES,
    MAX_VECTOR_LENGTH,
    SAMPLE_ROWS,
    TableFile,
    distinct_names,
)
from skysieve.catalog.formats.hats import position_columns
from skysieve.catalog.formats.lines import decoded
from skysieve.catalog.formats.serialized import described, read_description


def open_parquet(path: str) -> TableFile:
    schema = pq.read_schema(path)
    # Light curves and other nested tables are never used, and can be most of a file.
    readable = [field.name for field in schema if not _is_nested_table(field.type)]

    def stored(rows: int, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        known = columns if columns and set(columns) <= set(readable) else readable
        with pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20) as file:
            yield from file.iter_batches(rows, columns=None if known == schema.names else known)

    vectors = [f.name for f in schema if hasattr(f.type, "value_field") and f.name in readable]
    first = next(stored(SAMPLE_ROWS, vectors), None) if vectors else None
    lengths = {
        name: pc.max(pc.list_value_length(first[name])).as_py() or 0 if first else 0
        for name in vectors
    }

    def sample() -> pa.RecordBatch:
        return _flat(next(stored(SAMPLE_ROWS), pa.RecordBatch.from_pylist([], schema)), lengths)

    def batches(columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        rows = max(BATCH_BYTES // (4 * len(schema)), 1000)
        return (_flat(batch, lengths) for batch in stored(rows, columns))

    units = {field.name: (field.metadata or {}).get(b"unit", b"").decode() for field in schema}
    table = TableFile(path, "Parquet", sample, batches, units, positions=position_columns(path))
    header = (schema.metadata or {}).get(b"table_meta_yaml")
    return described(table, read_description(path, decoded(header))) if header else table


def _is_nested_table(kind: pa.DataType) -> bool:
    return bool(pa.types.is_nested(getattr(kind, "value_type", kind)))


def _flat(batch: pa.RecordBatch, vector_lengths: dict[str, int]) -> pa.RecordBatch:
    columns: dict[str, pa.Array] = {}
    for name, column in zip(distinct_names(batch.schema.names), batch.columns, strict=True):
        if pa.types.is_dictionary(column.type):
            column = column.dictionary_decode()
        if 0 < (length := vector_lengths.get(name, 0)) <= MAX_VECTOR_LENGTH:
            padded = pc.list_slice(column, 0, length, return_fixed_size_list=True)
            columns |= {f"{name}[{k}]": pc.list_element(padded, k) for k in range(length)}
        elif any(word in str(column.type) for word in ("string", "binary", "decimal")):
            if not pa.types.is_nested(column.type):
                columns[name] = column.cast(pa.string())
        elif not pa.types.is_nested(column.type):
            columns[name] = column
    return pa.record_batch(columns)
