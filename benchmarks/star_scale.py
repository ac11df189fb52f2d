"""Every `tails` method on the paper's 4 million stars, and on ten times as many in the same sky."""

from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from benchmarks.catalogs import CLUSTER
from benchmarks.measuring import Setup, require
from benchmarks.scaling import at_two_sizes
from skysieve.storage import read_json

_METHODS = ["likelihood-ratio", "paper", "matched-filter"]


def _section(size: float) -> dict[str, Any]:
    catalog = {"simulate": "pal5", "density": size}
    return {"tails": {"catalog": catalog, "cluster": CLUSTER, "methods": _METHODS}}


def _count(results: Path) -> int:
    stars = read_json(results / "tails" / "catalog.json")["stars"]
    for method in _METHODS:
        parts = (results / "tails" / method / "stars.parquet").glob("*.parquet")
        scored = sum(pq.read_metadata(part).num_rows for part in parts)
        require(scored == stars, f"{method} scored {scored} of {stars} stars")
    return stars


def measure(setup: Setup) -> dict[str, Any]:
    return {"objects": "stars"} | at_two_sizes(setup, _section, "stars.parquet", _count)
