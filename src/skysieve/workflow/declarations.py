"""What rules declare besides their settings: resources, and labels for `snakemake --report`."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

Request = Callable[[Any, Iterable[str], int], int]


def _megabytes(paths: Iterable[str]) -> float:
    # In a group, inputs from the same group do not exist when it is submitted. Snakemake's own
    # `input.size_mb` would then leave the job's whole request out of the group's.
    files = (file for path in map(Path, paths) for file in (path, *path.glob("*")))
    return sum(file.stat().st_size for file in files if file.is_file()) / 2**20


def memory(base_mb: float, per_input_mb: float = 0) -> Request:
    """A memory request that grows with the job's input, and with each retry."""

    def request(wildcards: Any, input: Iterable[str], attempt: int) -> int:
        return int(attempt * (base_mb + (per_input_mb and per_input_mb * _megabytes(input))))

    return request


def minutes(base: float, per_input_gb: float = 1) -> Request:
    """A time limit that grows with the job's input, and with each retry."""
    return memory(base, per_input_gb / 1024)


def figure_labels(folder: str) -> Callable[[Any], dict[str, str]]:
    """Label each figure in a folder from its captions.json."""

    def labels(wildcards: Any) -> dict[str, str]:
        captioned = json.loads(Path(folder.format(**wildcards), "captions.json").read_bytes())
        users_own = {"title": wildcards.figure, "caption": "Not made by skysieve."}
        each = next((each for each in captioned if each["name"] == wildcards.figure), users_own)
        return {"Figure": each["title"], "How to read it": each["caption"]}

    return labels
