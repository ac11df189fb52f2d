"""Timing commands and calls, and refusing a comparison whose answers differ."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import yaml

ROOT = Path(__file__).parents[1]
_SAMPLE_S = 0.1


@dataclass(frozen=True)
class Setup:
    folder: Path
    """Scratch space, which all rows share."""
    size: float
    """The share of each row's full size."""
    cores: int
    repeats: int

    def scaled(self, count: int) -> int:
        return round(self.size * count)


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float
    """Resident memory of all the command's processes together, sampled ten times a second."""
    largest_process_mb: float
    """The kernel's own high-water mark, which misses no brief peak."""


def require(holds: bool, failure: str) -> None:
    if not holds:
        raise RuntimeError(f"The answers do not agree, so the times mean nothing: {failure}.")


def cpu_seconds(call: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """Return the least CPU time of a call that uses one thread, and its result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = call()
        times.append(time.process_time() - start)
    return min(times), result


def _resident_bytes(root: psutil.Process) -> int:
    total = 0
    with suppress(psutil.NoSuchProcess):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
    return total


def run_command(arguments: Sequence[Any], folder: Path) -> Cost:
    """Run Python with these arguments in `folder`."""
    log = folder / "output.log"
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with log.open("w") as output:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=folder,
            env=os.environ | {"PATH": path},
            stdout=output,
            stderr=subprocess.STDOUT,
        )
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            peak = max(peak, _resident_bytes(process))
            time.sleep(_SAMPLE_S)
        wall_s = time.perf_counter() - start
    _, status, usage = ended
    if status:
        raise RuntimeError(f"{arguments} failed:\n{log.read_text()[-3000:]}")
    largest_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, peak / 1e6, largest_bytes / 1e6)


def run_workflow(folder: Path, config: dict[str, Any], cores: int, *targets: str) -> Cost:
    folder.mkdir(exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    options = ["--snakefile", ROOT / "Snakefile", "--configfile", "config.yaml", "--cores", cores]
    return run_command(["-m", "snakemake", *targets, *options], folder)


def job_seconds(results: Path) -> dict[str, float]:
    """Return the wall time that Snakemake recorded for each rule's jobs, longest first."""
    totals: dict[str, float] = {}
    for file in (results / "logs").rglob("*.tsv"):
        rule = file.relative_to(results / "logs").parts[0].removesuffix(".tsv")
        totals[rule] = totals.get(rule, 0) + float(file.read_text().splitlines()[1].split()[0])
    return dict(sorted(totals.items(), key=lambda item: -item[1]))
