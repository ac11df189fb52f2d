"""Writing many regions' Parquet files side by side, in bounded memory."""

import resource
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from skysieve.arrays import Ints
from skysieve.catalog.stars import read_region_batches
from skysieve.storage import PathLike

_BUFFER_BYTES_PER_REGION = 12_000_000
_MAX_BUFFER_BYTES = 200_000_000


class RegionWriter(ExitStack):
    def __init__(self, paths: Sequence[PathLike], schema: pa.Schema) -> None:
        super().__init__()
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if soft < (needed := len(paths) + 256):
            allowed = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
        # Photometry barely compresses, and these files are read again within minutes.
        options = {"compression": "none", "use_dictionary": False, "write_statistics": False}
        self._writers = [
            self.enter_context(pq.ParquetWriter(path, schema, write_batch_size=1 << 16, **options))
            for path in paths
        ]
        self._pending: list[list[pa.RecordBatch]] = [[] for _ in paths]
        self._bytes = 0
        self.counts = np.zeros(len(paths), int)

    def __enter__(self) -> Self:
        return self

    def add(self, batch: pa.RecordBatch, owners: Ints) -> None:
        """Add rows that are in the order of their `owners`."""
        counts = np.bincount(owners, minlength=len(self._writers))
        for pending, end, count in zip(self._pending, np.cumsum(counts), counts, strict=True):
            if count:
                pending.append(batch.slice(end - count, count))
        self.counts += counts
        self._bytes += batch.get_total_buffer_size()
        if self._bytes > min(_BUFFER_BYTES_PER_REGION * len(self._writers), _MAX_BUFFER_BYTES):
            self.flush()

    def flush(self) -> None:
        for writer, pending in zip(self._writers, self._pending, strict=True):
            if pending:
                writer.write_table(pa.Table.from_batches(pending))
                pending.clear()
        self._bytes = 0


def remove_rows(path: PathLike, rows: Ints) -> None:
    """Write a region's file again, without the rows that have these numbers."""
    schema, start = pq.read_schema(path), 0
    shorter = Path(f"{path}.shorter")
    with RegionWriter([shorter], schema) as writer:
        for batch in read_region_batches(path, schema.names):
            kept = batch.filter(~np.isin(np.arange(start, start + len(batch)), rows))
            writer.add(kept, np.zeros(len(kept), int))
            start += len(batch)
        writer.flush()
    shorter.replace(path)
