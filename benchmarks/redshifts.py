"""Training and predicting redshift distributions, against FlexCode with XGBoost, on one thread."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from threadpoolctl import threadpool_limits

from benchmarks.measuring import Setup, require
from benchmarks.photoz_accuracy import QUARTERS, run_skysieve
from benchmarks.photoz_peers import Answer, run_flexcode
from skysieve.catalog.galaxies import read_galaxies
from skysieve.config.photoz import GalaxyCuts
from skysieve.photoz.sample import gather_training, good_spectra
from skysieve.simulate.galaxies import simulate_galaxies

_SIMULATED_GALAXIES = 26_000
_LEAST_CORRELATION = 0.9


def _source(setup: Setup) -> tuple[Path, str]:
    if data := os.environ.get("SKYSIEVE_DATA"):
        return Path(data) / "galaxies" / "main-sample.csv", "SDSS"
    path = setup.folder / "galaxies.parquet"
    table = pa.concat_tables(simulate_galaxies(_SIMULATED_GALAXIES, seed=0))
    # The peer takes magnitudes and errors alone, so skysieve is not given the radii.
    pq.write_table(table.drop_columns(["petroR50_r", "petroR90_r"]), path)
    return path, "simulated"


def _summary(answer: Answer) -> dict[str, float]:
    return {
        "training_s": answer.training_s,
        "predicting_s": answer.predicting_s,
        "total_s": answer.training_s + answer.predicting_s,
        "cde_loss": float(np.mean(answer.per_galaxy["cde_loss"])),
    }


def measure(setup: Setup) -> dict[str, Any]:
    path, kind = _source(setup)
    galaxies = gather_training(read_galaxies([path]))
    complete = np.isfinite(galaxies.mags["dereddened"]).all(axis=1)
    usable = np.flatnonzero(good_spectra(galaxies, GalaxyCuts()).kept & complete)
    rows = np.random.default_rng(0).permutation(usable)[: setup.scaled(len(usable))]
    test, training = (galaxies[part] for part in np.split(rows, [len(rows) // QUARTERS]))
    with threadpool_limits(1):
        answers = run_skysieve(training, test), run_flexcode(training, test)
    correlation = np.corrcoef(*(answer.per_galaxy["z_phot"] for answer in answers))[0, 1]
    require(correlation > _LEAST_CORRELATION, f"the redshifts' correlation is {correlation:.2f}")
    own, peer = map(_summary, answers)
    return {
        "galaxies": kind,
        "training": len(training),
        "test": len(test),
        "speedup": peer["total_s"] / own["total_s"],
        "correlation": correlation,
        "skysieve": own,
        "peer": peer,
    }
