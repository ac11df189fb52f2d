"""CPU time to read, cut and partition the same sources from each kind of file."""

import gzip
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from astropy.table import Table

from benchmarks.catalogs import write_survey_csv
from benchmarks.measuring import Setup, cpu_seconds, require
from skysieve.catalog.partition import StarCatalog
from skysieve.sky.regions import Regions

_WHOLE_FILE_ROWS = 20_000


def _files(folder: Path, size: float) -> Iterator[tuple[str, Path, pd.DataFrame]]:
    """Yield each format's name, its file, and the rows in it."""
    path = folder / "catalog"
    write_survey_csv(path, max(0.05 * size, 0.01), threads=1)
    text, rows = path.read_bytes(), pd.read_csv(path)
    yield "CSV", path, rows
    path.write_bytes(gzip.compress(text, compresslevel=1))
    yield "gzipped CSV", path, rows
    path.write_bytes(text.replace(b",", b"  "))
    yield "spaced text", path, rows
    rows.to_parquet(path)
    yield "Parquet", path, rows
    few = rows[:_WHOLE_FILE_ROWS]
    kinds = {"FITS": "fits", "ECSV": "ascii.ecsv", "IPAC": "ascii.ipac", "VOTable": "votable"}
    for name, kind in kinds.items():
        written = rows if name in ("FITS", "ECSV") else few
        Table.from_pandas(written).write(path, format=kind, overwrite=True)
        yield name, path, written


def _partition(path: Path) -> dict[str, Any]:
    return StarCatalog.open([path]).partition(Regions.tiles(1), [path.with_name("tile.parquet")])


def measure(setup: Setup) -> dict[str, Any]:
    pa.set_cpu_count(1)
    rates, stars = {}, {}
    for name, path, rows in _files(setup.folder, setup.size):
        seconds, summary = cpu_seconds(partial(_partition, path))
        expected = stars.setdefault(len(rows), summary["stars"])
        require(summary["stars"] == expected, f"{name} gave {summary['stars']} of {expected} stars")
        rates[name] = 1e6 * seconds / len(rows)
    return {"cpu_s_per_million_rows": rates}
