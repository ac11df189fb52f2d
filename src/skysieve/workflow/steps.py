"""What a rule declares besides its files: what it uses, its stamp, its log and its resources."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from skysieve.storage import plain
from skysieve.workflow.code import code_digest, module_file
from skysieve.workflow.plan import Plan
from skysieve.workflow.settings import pick_settings
from skysieve.workflow.stamps import SUFFIX, Stamp, digest

Request = Callable[[Any, Iterable[str], int], int]

# Snakemake would expand these in an input's name. The stamp alone then watches the file.
_SNAKEMAKE_SYNTAX = re.compile(r"[{}]|<\w+>")


@dataclass
class Workshop:
    """What all the steps of a run share."""

    plan: Plan
    scripts: Path
    ancient: Callable[[str], str]
    """Snakemake's mark for an input whose time does not count."""
    checked: dict[Path, bool] = field(default_factory=dict)
    """The stamps of the jobs that Snakemake has considered, and whether each was current."""

    @property
    def now(self) -> str:
        """An input that is newer than any result. Its name is what a dry run gives as a reason."""
        return f".snakemake/skysieve/{self.plan.name}/code-settings-or-inputs-changed"

    def open(self) -> None:
        # A folder, since Snakemake would see that a touched file's checksum is the same.
        Path(self.now).mkdir(parents=True, exist_ok=True)
        os.utime(self.now)


def _evaluated(value: Any, wildcards: Any) -> Any:
    return value(wildcards) if callable(value) else value


def _megabytes(paths: Iterable[str]) -> float:
    # In a group, inputs from the same group do not exist when it is submitted. Snakemake's own
    # `input.size_mb` would then leave the job's whole request out of the group's.
    return sum(path.stat().st_size for path in map(Path, paths) if path.is_file()) / 2**20


def resources(
    mem_mb: float, minutes: float, mem_per_input_mb: float = 0, minutes_per_input_gb: float = 1
) -> dict[str, Request]:
    """Requests that grow with the job's input, and with each retry."""

    def growing(base: float, per_mb: float) -> Request:
        def request(wildcards: Any, input: Iterable[str], attempt: int) -> int:
            return int(attempt * (base + (per_mb and per_mb * _megabytes(input))))

        return request

    return {
        "mem_mb": growing(mem_mb, mem_per_input_mb),
        "runtime": growing(minutes, minutes_per_input_gb / 1024),
    }


@dataclass(frozen=True)
class Step:
    """`settings`, `modules`, `files` and `values` may each be a function of the wildcards."""

    workshop: Workshop
    name: str
    """Of the rule, and of its script."""
    folder: str
    """Holds all its results, and their stamp."""
    settings: Any = ()
    """The dotted keys that its job may read."""
    modules: Any = ()
    """Code that it imports by name, where the hash of its script cannot follow."""
    files: Any = ()
    """Its inputs that no rule stamps: the user's own, and downloads."""
    values: Any = field(default_factory=dict)
    """Whatever else its job needs."""
    each: tuple[str, ...] = ()
    """Its wildcards that `folder` does not hold."""

    @property
    def _records(self) -> str:
        wildcards = [*re.findall(r"{(\w+)}", self.folder), *self.each]
        top = "results/{target}" if "target" in wildcards else self.workshop.plan.results
        return "/".join([top, "logs", self.name, *(f"{{{w}}}" for w in wildcards if w != "target")])

    @property
    def log(self) -> str:
        return f"{self._records}.log"

    @property
    def benchmark(self) -> str:
        return f"{self._records}.tsv"

    def stamp(self, wildcards: Mapping[str, str]) -> Path:
        name = ".".join(["", self.name, *(wildcards[each] for each in self.each)])
        return Path(self.folder.format(**wildcards), name + SUFFIX)

    def uses(self, wildcards: Any) -> dict[str, Any]:
        """Return all that the results depend on, as plain values that name no results folder."""
        plan, modules = self.workshop.plan, _evaluated(self.modules, wildcards)
        config = plan.resolved[wildcards.get("target", plan.name)]
        script = self.workshop.scripts / f"{self.name}.py"
        return {
            "code": code_digest(script, *map(module_file, modules)),
            "settings": pick_settings(config, _evaluated(self.settings, wildcards)),
            "files": list(_evaluated(self.files, wildcards)),
            "values": plain(_evaluated(self.values, wildcards)),
        }

    @property
    def params(self) -> dict[str, Callable[[Any], Any]]:
        return {"uses": self.uses, "stamp": lambda wildcards: str(self.stamp(wildcards))}

    def is_current(self, wildcards: Any) -> bool:
        stamp = Stamp.load(self.stamp(wildcards))
        return stamp.digest == digest(self.uses(wildcards)) and stamp.is_intact()

    def inputs(self, wildcards: Any) -> list[str]:
        """Return `files`, and an input that makes Snakemake rerun the job unless it is current."""
        workshop, current = self.workshop, self.is_current(wildcards)
        workshop.checked[self.stamp(wildcards)] = current
        now = workshop.ancient(workshop.now) if current else workshop.now
        files = _evaluated(self.files, wildcards)
        return [*(file for file in files if not _SNAKEMAKE_SYNTAX.search(file)), now]
