"""Stamps: hidden files that say what a job's results were made from.

A stamp lies beside its results and names them by relative paths, so it stays true when a folder is
copied, renamed or restored. Snakemake's own records stay behind in .snakemake/, and do not.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

SUFFIX = ".stamp"


def digest(uses: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(uses).encode()).hexdigest()


def fingerprint(path: str) -> list[int] | None:
    """Size and time. Snakemake misses a file that is replaced by an older one."""
    try:
        stat = Path(path).stat()
    except OSError:
        return None
    return [stat.st_size, stat.st_mtime_ns]


@dataclass(frozen=True)
class Stamp:
    path: Path
    digest: str = ""
    """Of the job's code and settings. Empty while the job runs."""
    started_ns: int = 0
    """It tells one run of a job from another."""
    upstream: dict[str, int] = field(default_factory=dict)
    """The stamps of the job's inputs, each with its `started_ns`."""
    files: dict[str, list[int] | None] = field(default_factory=dict)
    """The fingerprints of the user's own inputs."""
    outputs: list[str] = field(default_factory=list)
    extras: list[str] = field(default_factory=list)
    """Results whose names follow from the data, such as figures, so that no rule declares them."""
    failure: str | None = None
    """Why one cluster of many could not be measured."""

    @classmethod
    def load(cls, path: Path) -> Self:
        """A stamp that is absent or damaged vouches for nothing."""
        try:
            return cls(path, **json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError):
            return cls(path)

    def save(self) -> None:
        partial = self.path.with_name(f".partial{self.path.stem}")
        values = {key: value for key, value in asdict(self).items() if key != "path"}
        partial.write_text(json.dumps(values), encoding="utf-8")
        partial.replace(self.path)

    def locate(self, name: str) -> Path:
        return Path(os.path.normpath(self.path.parent / name))

    def name_of(self, path: Path) -> str:
        return os.path.relpath(path, self.path.parent)

    @property
    def results(self) -> list[Path]:
        return [self.locate(name) for name in (*self.outputs, *self.extras)]

    def is_intact(self) -> bool:
        """Whether the inputs are still those that it saw, and the results those that it made."""
        # Snakemake itself makes a missing output again, if anything needs it.
        present = filter(None, (fingerprint(str(self.locate(name))) for name in self.outputs))
        return (
            bool(self.digest)
            and all(modified_ns >= self.started_ns for _, modified_ns in present)
            and all(self.locate(name).exists() for name in self.extras)
            and all(fingerprint(path) == seen for path, seen in self.files.items())
            and all(
                Stamp.load(self.locate(name)).started_ns == seen
                for name, seen in self.upstream.items()
            )
        )

    def ancestry(self) -> dict[Path, "Stamp"]:
        """Return this stamp and all that it descends from."""
        found: dict[Path, Stamp] = {self.path: self}
        pending: list[Stamp] = [self]
        while pending:
            stamp = pending.pop()
            for path in map(stamp.locate, stamp.upstream):
                if path not in found:
                    found[path] = Stamp.load(path)
                    pending.append(found[path])
        return found


def stamps_of(files: Iterable[Path]) -> Iterator[Stamp]:
    """Yield the stamps that claim any of these results. Each lies in a folder above its own."""
    wanted = set(files)
    for folder in sorted({folder for file in wanted for folder in file.parents[:-2]}):
        for stamp in map(Stamp.load, sorted(folder.glob(f".*{SUFFIX}"))):
            if not wanted.isdisjoint(stamp.results):
                yield stamp
