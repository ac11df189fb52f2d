"""Applies a model to a stream of galaxies, and writes the estimates in input order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from threadpoolctl import threadpool_limits

from skysieve.catalog.galaxies import Galaxies
from skysieve.photoz.estimates import Estimates
from skysieve.photoz.output.qp import TableWriter, qp_quantiles, start_qp_file

T = TypeVar("T")

_CHUNK_ROWS = 32_768
_TYPES = pa.array(["late", "early"])


def in_chunks(
    work: Callable[[Galaxies, slice], T], batches: Iterable[Galaxies], threads: int = 1
) -> Iterator[tuple[Galaxies, T]]:
    """Yield chunks and the work on them in order, with only a few in memory at once.

    `work` takes a chunk, and its rows in the whole catalogue.
    """
    pending: deque[tuple[Galaxies, Future[T]]] = deque()
    done = 0
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        for batch in batches:
            for start in range(0, len(batch), _CHUNK_ROWS):
                chunk = batch[start : start + _CHUNK_ROWS]
                pending.append((chunk, pool.submit(work, chunk, slice(done, done + len(chunk)))))
                done += len(chunk)
                if len(pending) > threads:
                    chunk, job = pending.popleft()
                    yield chunk, job.result()
        yield from ((chunk, job.result()) for chunk, job in pending)


def redshift_table(ids: pa.Array, estimates: Estimates, with_p_early: bool = True) -> pa.Table:
    """Return the rows of redshifts.parquet, with nulls where there is no estimate."""
    names = ["p_early"] * with_p_early + ["z_phot", "z_low", "z_high"]
    numbers = {name: np.ascontiguousarray(getattr(estimates, name)) for name in names}
    support = (
        np.full(len(ids), np.nan, np.float32) if estimates.support is None else estimates.support
    )
    extras = {"z_mode": estimates.z_mode, "odds": estimates.odds, "support": support}
    types = pa.array(estimates.early.astype(np.int8), mask=np.isnan(estimates.p_early))
    return pa.table(
        {
            "id": ids,
            "galaxy_type": _TYPES.take(types),
            **{name: pa.array(values, mask=np.isnan(values)) for name, values in numbers.items()},
            "flag": estimates.flag,
            **{name: pa.array(values, mask=np.isnan(values)) for name, values in extras.items()},
        }
    )


def _estimated_ids(redshifts: Path) -> Iterator[tuple[Any, pa.Array]]:
    """Yield the row numbers and ids of the galaxies that have an estimate."""
    start = 0
    with pq.ParquetFile(redshifts, pre_buffer=False) as file:
        for batch in file.iter_batches(columns=["id", "z_phot"]):
            rows = np.flatnonzero(np.asarray(batch["z_phot"].is_valid()))
            yield start + rows, batch["id"].take(rows)
            start += len(batch)


def write_estimates(
    chunks: Iterable[tuple[pa.Array, Estimates]],
    redshifts: Path,
    distributions: Path,
    with_p_early: bool = True,
) -> None:
    id_bytes, plain_ids = 1, True
    with distributions.open("wb") as file, ExitStack() as stack:
        quantiles, writer = start_qp_file(file), None
        for ids, estimates in chunks:
            table = redshift_table(ids, estimates, with_p_early)
            writer = writer or stack.enter_context(
                pq.ParquetWriter(redshifts, table.schema, use_dictionary=["galaxy_type", "flag"])
            )
            writer.write_table(table)
            quantiles.append(qp_quantiles(estimates.quantiles[np.isfinite(estimates.z_phot)]))
            plain_ids &= ids.type == pa.int64() and not ids.null_count
            id_bytes = max(id_bytes, pc.max(pc.binary_length(_as_text(ids))).as_py() or 0)
        stack.close()
        quantiles.finish()
        # FITS has no nulls and no unsigned integers, so ids that need either are written as text.
        id_type = "i8" if plain_ids else f"S{id_bytes}"
        ancil = TableWriter(file, "ancil", [("row", "i8"), ("id", id_type)])
        for rows, ids in _estimated_ids(redshifts):
            ancil.append(rows, np.asarray(ids if plain_ids else _as_text(ids).cast(pa.binary())))
        ancil.finish()


def _as_text(ids: pa.Array) -> pa.Array:
    return ids.cast(pa.string()).fill_null("")
