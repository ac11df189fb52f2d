"""Run benchmarks, add them to results/benchmarks.json, and print the table of docs/performance.md.

python -m benchmarks.run                         # the rows of `make bench`
python -m benchmarks.run scoring --size 0.1      # one row, at a tenth of its size
"""

import argparse
import os
import platform
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from importlib.metadata import distributions
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import psutil

from benchmarks.measuring import ROOT, Setup
from benchmarks.table import markdown
from skysieve.storage import read_json, write_json

RATIOS = ("training", "scoring", "end_to_end")
USUAL_ROWS = (*RATIOS, "debris", "redshifts", "rerun")
ROWS = (*USUAL_ROWS, "star_scale", "galaxy_scale", "formats", "studies")
_PACKAGES = (
    *("skysieve", "numpy", "pyarrow", "snakemake", "pandas", "torch", "torch-levenberg-marquardt"),
    *("onnxruntime", "flexcode", "xgboost"),
)


def _hardware(cores: int) -> dict[str, Any]:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    installed = {each.name.lower().replace("_", "-"): each.version for each in distributions()}
    return {
        "processor": next(models, platform.machine()),
        "cores": cores,
        "memory_gb": round(psutil.virtual_memory().total / 1e9),
        "system": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
        "packages": {name: installed[name] for name in _PACKAGES if name in installed},
    }


def _measure(row: str, setup: Setup) -> dict[str, Any]:
    load, start = os.getloadavg()[0], time.perf_counter()
    found = import_module(f"benchmarks.{row}").measure(setup)
    return found | {"size": setup.size, "load_before": load, "took_s": time.perf_counter() - start}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)}")
    parser.add_argument("--size", type=float, default=1, help="share of the full size, from 0.1")
    parser.add_argument("--cores", type=int, default=2, help="for both sides of a whole run")
    parser.add_argument("--repeats", type=int, default=2, help="of end_to_end; the best counts")
    parser.add_argument("--output", type=Path, default=ROOT / "results" / "benchmarks.json")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(unknown)}")
    # These would hold OpenBLAS to an older processor, and make every job compile its modules.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE"):
        os.environ.pop(name, None)

    hardware = _hardware(options.cores)
    results = read_json(options.output) if options.output.exists() else {}
    rows = results["rows"] if results.get("hardware") == hardware else {}
    with tempfile.TemporaryDirectory(prefix="skysieve-bench-") as scratch:
        setup = Setup(Path(scratch), options.size, options.cores, options.repeats)
        for row in options.rows or USUAL_ROWS:
            print(f"Measuring {row}...", file=sys.stderr)
            # A fresh process, so that one row's libraries and memory cannot touch the next.
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                rows[row] = process.submit(_measure, row, setup).result()
            speedup = {name: rows[name]["speedup"] for name in RATIOS if name in rows}
            results = {"speedup": speedup, "hardware": hardware, "rows": rows}
            write_json(options.output, results)
    print(markdown(results))


if __name__ == "__main__":
    main()
