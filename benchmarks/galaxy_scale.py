"""Redshift distributions for 1 million galaxies and for 10 million, training included."""

from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from benchmarks.measuring import Setup, require
from benchmarks.scaling import at_two_sizes


def _section(size: float) -> dict[str, Any]:
    source = {"simulate": "galaxies"}
    return {"photoz": {"training": source, "predict": source | {"count": round(size * 1e6)}}}


def _count(results: Path) -> int:
    given, answered = (
        pq.read_metadata(results / name).num_rows
        for name in ("simulated/predict.parquet", "photoz/mixture/redshifts.parquet")
    )
    require(given == answered, f"{answered} rows were written for {given} galaxies")
    return given


def measure(setup: Setup) -> dict[str, Any]:
    return {"objects": "galaxies"} | at_two_sizes(setup, _section, "predict.parquet", _count)
