"""The paper's method from a CSV to its figures: the workflow against one script."""

import math
import shutil
from dataclasses import asdict
from itertools import cycle, islice
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.catalogs import CLUSTER, write_survey_csv
from benchmarks.measuring import Cost, Setup, job_seconds, require, run_command, run_workflow
from skysieve.config.catalog import CutSettings
from skysieve.sky.smoothing import weighted_gaussian
from skysieve.storage import read_json, write_json
from skysieve.tails.field import Field
from skysieve.tails.paper.maps import PaperMap

_TAILS = "results/bench/tails"
FOLDERS = [
    "figures/survey",
    *(f"paper/figures/{name}" for name in ("training", "contours", "king")),
]
"""The paper's Figures 1 to 5 and 7 to 12. The jobs that draw them draw other figures too."""
TARGETS = [f"{_TAILS}/{folder}/captions.json" for folder in FOLDERS]
# The two train on different field stars, and from different weights.
_LEAST_CORRELATION = 0.85
_BLUR_PIXELS = 3


def _run_afresh(setup: Setup, catalog: Path, *targets: str) -> Cost:
    folder = setup.folder / "workflow"
    shutil.rmtree(folder, ignore_errors=True)
    tails = {"catalog": str(catalog), "cluster": CLUSTER, "methods": ["paper"]}
    return run_workflow(folder, {"name": "bench", "tails": tails}, setup.cores, *targets)


def _run_script(setup: Setup, catalog: Path, tails: Path, threads: int) -> Cost:
    """The script is handed the radius and the enclosures, which skysieve had to derive."""
    choices = {
        "candidate_radius_deg": Field.load(tails / "field.npz").candidate_radius_deg,
        "diagrams": read_json(tails / "paper" / "training.json")["diagrams"],
        "max_concentration": CutSettings().max_concentration,
    }
    folder = setup.folder / "script"
    folder.mkdir(exist_ok=True)
    write_json(folder / "choices.json", CLUSTER | choices)
    script = Path(__file__).with_name("one_script.py")
    return run_command([script, catalog, "choices.json", threads], folder)


def _map_correlation(tails: Path, script: Path) -> float:
    sky = PaperMap.load(tails / "paper" / "map.npz")
    with np.load(script / "map.npz") as peer:
        theirs, places = peer["sigmas"], sky.grid.projection.to_plane(peer["ra"], peer["dec"])
    ours = sky.grid.lookup(sky.significance, *places, np.nan)
    both = np.isfinite(ours + theirs) & sky.grid.lookup(sky.is_background, *places)
    # The two grids put stars in different bins, so the maps can agree only on larger scales.
    blurred = [weighted_gaussian(each, both * 1.0, _BLUR_PIXELS)[both] for each in (ours, theirs)]
    return np.corrcoef(blurred)[0, 1]


def _probability_correlation(tails: Path, script: Path) -> float:
    columns = ["ra", "dec", "probability"]
    ours = pd.read_parquet(tails / "paper" / "stars.parquet", columns=columns)
    both = pd.read_csv(script / "some-stars.csv").merge(ours, on=["ra", "dec"])
    return both["probability_x"].corr(both["probability_y"])


def _compare(tails: Path, script: Path, size: float) -> dict[str, Any]:
    catalog = read_json(tails / "catalog.json")
    with np.load(script / "map.npz") as peer:
        stars = int(peer["stars"])
    # Rounding decides the stars that lie exactly on a cut.
    is_close = math.isclose(stars, catalog["stars"], rel_tol=1e-3)
    require(is_close, f"the script keeps {stars} stars, and skysieve {catalog['stars']}")
    correlations = {"probability": _probability_correlation(tails, script)}
    # In a sparser survey a bin holds few stars, so the two grids' median filters part ways.
    if size >= 1:
        correlations["map"] = _map_correlation(tails, script)
    is_close = all(each > _LEAST_CORRELATION for each in correlations.values())
    require(is_close, f"the correlations are {correlations}")
    ours = sum(len(list((tails / folder).glob("*.pdf"))) for folder in FOLDERS)
    figures = [ours, len(list(script.rglob("*.pdf")))]
    require(figures[0] >= figures[1], f"skysieve and the script drew {figures} figures")
    counts = {"sources": catalog["sources"], "stars": catalog["stars"], "peer_stars": stars}
    return counts | {"correlations": correlations, "figures": figures[0]}


def measure(setup: Setup) -> dict[str, Any]:
    catalog, tails = setup.folder / "stars.csv", setup.folder / "workflow" / _TAILS
    write_survey_csv(catalog, setup.size, setup.cores)
    report = _run_afresh(setup, catalog)
    # PyTorch can be slower with more threads on networks this small, so the repeats try both.
    runs = [
        (_run_afresh(setup, catalog, *TARGETS), _run_script(setup, catalog, tails, threads))
        for threads in islice(cycle((1, setup.cores)), setup.repeats)
    ]
    own, peer = (min(costs, key=attrgetter("wall_s")) for costs in zip(*runs, strict=True))
    return _compare(tails, setup.folder / "script", setup.size) | {
        "speedup": peer.wall_s / own.wall_s,
        "memory_ratio": own.peak_mb / peer.peak_mb,
        "targets": TARGETS,
        "skysieve": asdict(own),
        "peer": asdict(peer),
        "report": asdict(report),
        "jobs_s": job_seconds(tails.parent),
    }
