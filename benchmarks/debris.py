"""Debris in a simulated Gaia field of a million stars, beside StarStream's published timing."""

from typing import Any

import numpy as np
from astropy.table import Table

from benchmarks.measuring import Setup, job_seconds, require, run_workflow
from skysieve.simulate.stars.gaia.cluster_field import cluster_field
from skysieve.simulate.stars.gaia.observing import TRUTH_COLUMNS

# StarStream is not on PyPI, so it is not run here. On fields of 0.3 to 1.1 million stars it took
# 14 to 25 CPU-seconds on another machine, with only the stars near its spray evaluated.
STARSTREAM_CPU_S = 25.0
_DENSITY_FOR_A_MILLION = 2.3


def measure(setup: Setup) -> dict[str, Any]:
    stars = cluster_field("NGC 5466", 0, 600, density=_DENSITY_FOR_A_MILLION * setup.size)
    folder = setup.folder / "debris"
    folder.mkdir()
    stars.drop(columns=list(TRUTH_COLUMNS)).to_parquet(folder / "stars.parquet")
    config = {"name": "gaia", "tails": {"catalog": "stars.parquet", "cluster": "NGC 5466"}}
    members = "results/gaia/tails/likelihood-ratio/members.ecsv"
    cost = run_workflow(folder, config, setup.cores, members)
    found = Table.read(folder / members)
    found = found["id"][(found["membership"] > 0.5) & (found["component"] != "cluster")]
    right = np.isin(found, stars["source_id"][stars["component"] == "debris"])
    require(right.sum() > len(found) / 2, "most of the debris' members are not debris")
    return {"stars": len(stars), "peer_cpu_s": STARSTREAM_CPU_S, **vars(cost)} | {
        "jobs_s": job_seconds(folder / "results" / "gaia")
    }
