"""A record of what made each result, so that none outlives its settings.

Snakemake looks only at the targets that it is asked for, and replaces a file only when its job
starts. That would leave a dropped method, an old study, or the report of the last run beside a
failed one, all looking current.
"""

import json
import shutil
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from skysieve.errors import InputError
from skysieve.workflow.job import CONTENTS

_VERSION = 1


@dataclass(frozen=True)
class Step:
    rule: str
    wildcards: dict[str, str]
    inputs: list[str]
    outputs: list[str]
    digest: str
    """Of the code and settings that the step used."""


@dataclass(frozen=True)
class Ledger:
    steps: list[Step]
    method_folders: list[str]
    """Of the methods that the config listed."""

    @classmethod
    def load(cls, path: Path) -> Self:
        if not path.exists():
            return cls([], [])
        stored = json.loads(path.read_bytes())
        if stored["version"] > _VERSION:
            raise InputError(f"A newer skysieve wrote {path.parent}. Upgrade, or change `name`.")
        return cls([Step(**step) for step in stored["steps"]], stored["method_folders"])

    def save(self, path: Path) -> None:
        write_whole(path, json.dumps({"version": _VERSION, **asdict(self)}))

    def outdated(
        self,
        is_current: Callable[[Step], bool],
        method_folders: Collection[str],
        remade: Collection[str] = (),
        kept: Collection[str] = (),
    ) -> set[str]:
        """Return the outputs of changed steps and dropped methods, and all that was made from them.

        This run makes `remade` again, and relies on `kept`.
        """
        dropped = tuple(f"{each}/" for each in self.method_folders if each not in method_folders)
        found = set(remade)
        for step in self.steps:
            if step.outputs[0].startswith(dropped) or not is_current(step):
                found.update(step.outputs)
        found.difference_update(kept)
        while made_from_them := {
            path
            for step in self.steps
            if not found.isdisjoint(step.inputs)
            for path in step.outputs
            if path not in found and path not in kept
        }:
            found |= made_from_them
        return found


def write_whole(path: Path, text: str) -> None:
    partial = path.with_name(f".partial.{path.name}")
    partial.parent.mkdir(parents=True, exist_ok=True)
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)


def _files(output: Path) -> list[Path]:
    return [path for path in (output, *output.rglob("*")) if path.is_file()]


def _made_by_job(output: Path) -> list[Path]:
    listing = output / CONTENTS
    if not listing.exists():
        return [output] if output.is_file() else []
    names = [*listing.read_text(encoding="utf-8").splitlines(), ".snakemake_timestamp", CONTENTS]
    return [file for file in _files(output) if str(file.relative_to(output)) in names]


def _prune(folder: Path, top: Path) -> None:
    with suppress(OSError):
        while folder != top:
            folder.rmdir()
            folder = folder.parent


@dataclass(frozen=True)
class Attic:
    """Where outdated results wait, outside the run's folder, until they are made again."""

    results: Path

    @property
    def folder(self) -> Path:
        return self.results.parent / ".outdated" / self.results.name

    def _place(self, path: Path) -> Path:
        return self.folder / path.relative_to(self.results)

    def store(self, outputs: Iterable[str]) -> None:
        present = [output for output in outputs if Path(output).exists()]
        self.discard(present)
        for file in (file for output in present for file in _files(Path(output))):
            self._place(file).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, self._place(file))
            _prune(file.parent, self.results)

    def discard(self, outputs: Iterable[str]) -> None:
        """Delete old copies, but no file that a user put in an output folder."""
        for copy in (self._place(Path(output)) for output in outputs):
            for file in _made_by_job(copy):
                file.unlink(missing_ok=True)
                _prune(file.parent, self.results.parent)
