"""Simulated catalogues for the benchmarks, written as users would have them."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from skysieve.config.simulation import SimulatedStars
from skysieve.simulate.survey import Survey

CLUSTER = {"ra": 229.022, "dec": -0.112}
_POSITION_DECIMALS, _MAGNITUDE_DECIMALS = 6, 3


def _rounded(table: pa.Table) -> pa.Table:
    columns = {name: table[name] for name in table.column_names}
    for name, column in columns.items():
        if pa.types.is_floating(column.type):
            decimals = _POSITION_DECIMALS if name in CLUSTER else _MAGNITUDE_DECIMALS
            columns[name] = pc.round(column, decimals)
    return pa.table(columns)


def write_survey_csv(path: Path, size: float, threads: int) -> None:
    """Size 1 is the paper's survey: 15 million sources, of which 4 million pass the cuts."""
    survey = Survey(SimulatedStars(simulate="pal5", galaxies=1, density=size))
    with path.open("wb") as file:
        for number, (patch, _) in enumerate(survey.batches(threads)):
            options = csv.WriteOptions(include_header=not number, quoting_header="none")
            csv.write_csv(_rounded(patch), file, options)


def star_magnitudes() -> tuple[np.ndarray, np.ndarray]:
    """Return ugriz of the stars about a rich cluster, and which of them are its members."""
    box = {"ra": (228.5, 229.5), "dec": (-0.6, 0.4)}
    catalog, truth = Survey(SimulatedStars(simulate="pal5", galaxies=0, density=3, **box)).tables()
    mags = np.column_stack([catalog[f"psfMag_{band}"] for band in "ugriz"])
    complete = (mags > 0).all(axis=1)
    return mags[complete], (np.array(truth["component"].to_pylist()) == "cluster")[complete]
