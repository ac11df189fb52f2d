"""Whole runs of one config at two sizes, a factor of ten apart."""

import shutil
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from benchmarks.measuring import Setup, job_seconds, run_workflow


def at_two_sizes(
    setup: Setup,
    section: Callable[[float], dict[str, Any]],
    simulated: str,
    count: Callable[[Path], int],
) -> dict[str, Any]:
    """`section` makes the config for a size, and `count` checks a run and counts its objects.

    The `simulated` file is made first, and its making is not timed.
    """
    found = {}
    folder = setup.folder / "scale"
    results = folder / "results" / "bench"
    for name, size in (("small", setup.size), ("large", 10 * setup.size)):
        config = {"name": "bench", **section(size)}
        run_workflow(folder, config, setup.cores, f"results/bench/simulated/{simulated}")
        cost = run_workflow(folder, config, setup.cores)
        found[name] = asdict(cost) | {"count": count(results), "jobs_s": job_seconds(results)}
        shutil.rmtree(folder)
    return found
