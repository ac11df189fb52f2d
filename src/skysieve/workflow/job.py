"""The frame around each rule's script: settings, logging, whole-or-nothing outputs, errors."""

import logging
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, overload

from pydantic import TypeAdapter

from skysieve.errors import InputError

T = TypeVar("T")
logger = logging.getLogger("skysieve")


class Job:
    """One job's inputs, outputs and declared settings."""

    def __init__(self, snakemake: Any) -> None:
        self.input = snakemake.input
        self.wildcards = snakemake.wildcards
        self.threads: int = snakemake.threads
        self._outputs = snakemake.output
        self._declared: dict[str, Any] = snakemake.params.uses
        self._staged: dict[Path, Path] = {}

    @overload
    def setting(self, key: str, kind: type[T]) -> T: ...
    @overload
    def setting(self, key: str, kind: object = ...) -> Any: ...
    def setting(self, key: str, kind: Any = None) -> Any:
        """Return a value that the rule declared in `uses`, as `kind` if one is given."""
        value = self._declared[key]
        return value if kind is None else TypeAdapter(kind).validate_python(value)

    def output(self, name: str) -> Path:
        """Return where to write an output. It gets its real name when the job succeeds."""
        return self._stage(Path(self._outputs[name]))

    def outputs(self, name: str) -> list[Path]:
        """As `output`, for a list of files."""
        return [self._stage(Path(path)) for path in self._outputs[name]]

    def _stage(self, final: Path) -> Path:
        if final not in self._staged:
            self._staged[final] = final.with_name(f".partial.{final.name}")
            _remove(self._staged[final])
        return self._staged[final]

    def publish(self) -> None:
        for final, staged in self._staged.items():
            _remove(final)
            staged.rename(final)

    def discard(self) -> None:
        for staged in self._staged.values():
            _remove(staged)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def _start_logging(log: Path) -> None:
    terminal = logging.StreamHandler()
    terminal.setFormatter(logging.Formatter("skysieve: %(message)s"))
    logger.addHandler(terminal)
    logger.addHandler(logging.FileHandler(log, mode="w", encoding="utf-8"))
    logger.setLevel(logging.INFO)


@contextmanager
def run_job(script_globals: dict[str, Any]) -> Iterator[Job]:
    """Run a script's body. A user's mistake ends it with one message and no traceback."""
    snakemake = script_globals["snakemake"]
    log = Path(snakemake.log[0])
    _start_logging(log)
    job = Job(snakemake)
    if arrow := sys.modules.get("pyarrow"):
        arrow.set_cpu_count(job.threads)
        arrow.set_io_thread_count(job.threads)
    try:
        yield job
        job.publish()
    except (InputError, OSError) as error:
        # The workflow repeats this file last, where a cluster job's own output is out of sight.
        logger.error("%s", error)
        job.discard()
        log.with_suffix(".error").write_text(str(error), encoding="utf-8")
        sys.exit(1)
    except Exception:
        logger.exception("This is a fault in skysieve, not in your input.")
        job.discard()
        sys.exit(1)
