"""Applies a model to a stream of galaxies, and writes the estimates in input order."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from threadpoolctl import threadpool_limits

from skysieve.catalog.galaxies import Galaxies
from skysieve.photoz.estimates import REDSHIFT_EDGES, Estimates, Flag
from skysieve.photoz.evaluation import HeldOut
from skysieve.photoz.output.qp import TableWriter, start_qp_file
from skysieve.photoz.trained import RedshiftModel

_CHUNK_ROWS = 32_768
_TYPES = pa.array(["late", "early"])


def estimate_in_chunks(
    model: RedshiftModel, batches: Iterable[Galaxies], threads: int = 1
) -> Iterator[tuple[pa.Array, Estimates]]:
    """Yield ids and estimates in order, with only a few chunks in memory at once."""
    pending: deque[tuple[pa.Array, Future[Estimates]]] = deque()
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        for batch in batches:
            for start in range(0, len(batch), _CHUNK_ROWS):
                chunk = batch[start : start + _CHUNK_ROWS]
                pending.append((chunk.id, pool.submit(model.estimate, chunk)))
                if len(pending) > threads:
                    ids, job = pending.popleft()
                    yield ids, job.result()
        yield from ((ids, job.result()) for ids, job in pending)


def held_out_chunks(
    held_out: HeldOut, training: Iterable[Galaxies]
) -> Iterator[tuple[pa.Array, Estimates]]:
    """Yield the training galaxies' ids and estimates."""
    yield pa.concat_arrays([batch.id for batch in training]), held_out.estimates


def redshift_table(ids: pa.Array, estimates: Estimates, with_p_early: bool = True) -> pa.Table:
    """Return the rows of redshifts.parquet, with nulls where there is no estimate."""
    names = ["p_early"] * with_p_early + ["z_phot", "z_low", "z_high"]
    numbers = {name: np.ascontiguousarray(getattr(estimates, name)) for name in names}
    types = pa.array(estimates.early.astype(np.int8), mask=np.isnan(estimates.p_early))
    return pa.table(
        {
            "id": ids,
            "galaxy_type": _TYPES.take(types),
            **{name: pa.array(values, mask=np.isnan(values)) for name, values in numbers.items()},
            "flag": estimates.flag,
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
) -> dict[str, Any]:
    """Write the two output files, and return counts for the report."""
    counts: Counter[str] = Counter()
    histograms = np.zeros((2, len(REDSHIFT_EDGES) - 1), int)
    id_bytes, plain_ids = 1, True
    with distributions.open("wb") as file, ExitStack() as stack:
        quantiles, writer = start_qp_file(file), None
        for ids, estimates in chunks:
            table = redshift_table(ids, estimates, with_p_early)
            writer = writer or stack.enter_context(
                pq.ParquetWriter(redshifts, table.schema, use_dictionary=["galaxy_type", "flag"])
            )
            writer.write_table(table)
            quantiles.append(estimates.quantiles[np.isfinite(estimates.z_phot)])
            counts["rows"] += len(ids)
            counts.update({bit.name or "": np.count_nonzero(estimates.flag & bit) for bit in Flag})
            for histogram, rows in zip(histograms, (estimates.early, estimates.late), strict=True):
                histogram += np.histogram(estimates.z_phot[rows], REDSHIFT_EDGES)[0]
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
    return {
        "rows": counts.pop("rows"),
        "flags": dict(counts),
        "z_phot_counts": dict(zip(("early", "late"), histograms, strict=True)),
    }


def _as_text(ids: pa.Array) -> pa.Array:
    return ids.cast(pa.string()).fill_null("")
