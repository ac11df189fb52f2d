"""A run of about 3,000 stars, and the optional targets after a finished run."""

from dataclasses import asdict
from typing import Any

from benchmarks.catalogs import CLUSTER
from benchmarks.measuring import Setup, job_seconds, run_workflow
from skysieve.storage import read_json


def measure(setup: Setup) -> dict[str, Any]:
    folder, costs = setup.folder / "studies", {}
    box = {"simulate": "pal5", "ra": [228.83, 229.21], "dec": [-0.3, 0.08]}
    small = {"name": "small", "tails": {"catalog": box, "cluster": CLUSTER}}
    cost = run_workflow(folder, small, setup.cores)
    stars = read_json(folder / "results" / "small" / "tails" / "catalog.json")["stars"]
    costs[f"A field of {stars:,} stars, to the report"] = cost

    survey = {"simulate": "pal5", "density": setup.size}
    config = {
        "name": "bench",
        "tails": {"catalog": survey, "cluster": CLUSTER},
        "photoz": {"training": {"simulate": "galaxies"}},
    }
    run_workflow(folder, config, setup.cores)
    for target in ("injection", "photoz_table", "architecture_search"):
        costs[f"The target `{target}`"] = run_workflow(folder, config, setup.cores, target)
    return {
        "costs": {name: asdict(cost) for name, cost in costs.items()},
        "jobs_s": job_seconds(folder / "results" / "bench"),
    }
