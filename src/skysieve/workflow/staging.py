"""Whole-or-nothing results. A job writes in a hidden folder, whose files then move into place.

Only files that a stamp lists are ever removed, so a user's own are safe in any folder.
"""

import os
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from skysieve.errors import InputError
from skysieve.workflow.stamps import Stamp, digest, fingerprint, stamps_of


def _is_part(file: Path) -> bool:
    """A Parquet folder is read whole, so a part that an earlier run left would repeat its rows."""
    return file.parent.suffix == ".parquet"


class Staging:
    def __init__(self, snakemake: Any) -> None:
        self._uses = snakemake.params.uses
        self._outputs = [Path(path) for path in snakemake.output]
        self._inputs = [Path(path) for path in snakemake.input if path not in self._uses["files"]]
        # Downloads never go out of date, and have no stamp.
        self._stamped = "stamp" in dict(snakemake.params)
        self._stamp = Stamp(Path(snakemake.params.stamp) if self._stamped else self._outputs[0])
        self.results = self._stamp.path.parent
        # Two runs that share a cache may download the same file at once.
        owner = "" if self._stamped else os.getpid()
        self.folder = self.results / f".partial.{self._stamp.path.stem}.{owner}d"
        self._declared = [str(path.relative_to(self.results)) for path in self._outputs]
        self._extras: list[str] = []
        self.upstream_failure: str | None = None

    def begin(self) -> None:
        self.discard()
        self.folder.mkdir(parents=True)
        if not self._stamped:
            return
        path = self._stamp.path
        upstream = list(stamps_of(self._inputs))
        self.upstream_failure = next(filter(None, (each.failure for each in upstream)), None)
        # Another rule may have made these outputs before, and must stop vouching for them.
        for other in stamps_of(self._outputs):
            if other.path != path:
                for part in filter(_is_part, other.results):
                    part.unlink(missing_ok=True)
                replace(other, digest="", started_ns=0, outputs=[], failure=None).save()
        earlier = Stamp.load(path)
        self._stamp = Stamp(
            path,
            upstream={self._stamp.name_of(each.path): each.started_ns for each in upstream},
            files={file: fingerprint(file) for file in self._uses["files"]},
            outputs=earlier.outputs,
            extras=earlier.extras,
        )
        self._stamp.save()
        # The file system's own clock, which the results' times will come from.
        self._started_ns = path.stat().st_mtime_ns

    def publish_extras(self) -> None:
        """Move what is written so far, but no declared output, into place."""
        staged = (path for path in sorted(self.folder.rglob("*")) if path.is_file())
        written = (str(path.relative_to(self.folder)) for path in staged)
        fresh = [name for name in written if name not in self._declared]
        self._extras += fresh
        for name in {*self._stamp.outputs, *self._stamp.extras} - {*self._declared, *self._extras}:
            self._stamp.locate(name).unlink(missing_ok=True)
        self._stamp = replace(self._stamp, outputs=self._declared, extras=list(self._extras))
        self._stamp.save()
        self._move(fresh)

    def _refuse_stray_parts(self) -> None:
        own = set(filter(_is_part, self._stamp.results))
        for folder in {file.parent for file in own}:
            if strays := set(folder.glob("*.parquet")) - own:
                raise InputError(
                    f"{folder} holds {', '.join(sorted(file.name for file in strays))}, which this "
                    "run did not make, and which would be read as part of that table. Move or "
                    "delete each."
                )

    def publish(self, failure: str | None = None) -> None:
        if self._stamped:
            self.publish_extras()
            if failure is None:
                self._refuse_stray_parts()
            vouched = replace(self._stamp, digest=digest(self._uses), started_ns=self._started_ns)
            replace(vouched, failure=failure).save()
        # These go last, as they are what Snakemake and later jobs wait for.
        self._move(self._declared)
        self.discard()

    def give_up(self, reason: str) -> None:
        """Snakemake needs every output, so each holds the reason until the run has ended."""
        self.discard()
        self._extras.clear()
        for staged in (self.folder / name for name in self._declared):
            staged.parent.mkdir(parents=True, exist_ok=True)
            staged.write_text(f"{reason}\n", encoding="utf-8")
        self.publish(reason)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _move(self, names: list[str]) -> None:
        for name in names:
            (self.results / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).replace(self.results / name)
