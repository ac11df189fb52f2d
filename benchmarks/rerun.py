"""The shipped config from nothing, then again after a change of `tails.smoothing_arcmin`."""

from dataclasses import asdict
from typing import Any

import numpy as np
import yaml

from benchmarks.measuring import ROOT, Setup, job_seconds, require, run_workflow
from skysieve.sky.images import read_sky_image

_SMOOTHING_ARCMIN = 14


def measure(setup: Setup) -> dict[str, Any]:
    config = yaml.safe_load((ROOT / "config" / "config.yaml").read_bytes())
    config["tails"]["catalog"]["density"] = setup.size
    folder = setup.folder / "shipped"
    results = folder / "results" / config["name"]

    def maps() -> list[np.ndarray]:
        return [read_sky_image(file)[1] for file in sorted(results.rglob("significance.fits"))]

    full = run_workflow(folder, config, setup.cores)
    before, jobs_s = maps(), job_seconds(results)
    config["tails"]["smoothing_arcmin"] = _SMOOTHING_ARCMIN
    rerun = run_workflow(folder, config, setup.cores)
    same = [np.array_equal(*pair, equal_nan=True) for pair in zip(before, maps(), strict=True)]
    require(bool(same) and not any(same), "the new smoothing did not change every map")
    return {
        "share": rerun.wall_s / full.wall_s,
        "full": asdict(full),
        "rerun": asdict(rerun),
        "jobs_s": jobs_s,
    }
