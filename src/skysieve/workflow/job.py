"""The frame around each rule's script: settings, logging, whole-or-nothing outputs, errors."""

import gc
import logging
import os
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, overload

from pydantic import TypeAdapter
from threadpoolctl import threadpool_limits

from skysieve.errors import InputError

T = TypeVar("T")
logger = logging.getLogger("skysieve")

CONTENTS = ".contents"
"""Lists the files that a job wrote in an output folder, to tell them from a user's."""
_PROGRESS_INTERVAL_S = 30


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
        for staged in self._staged.values():
            if staged.is_dir():
                names = sorted(f"{file.relative_to(staged)}\n" for file in staged.rglob("*"))
                (staged / CONTENTS).write_text("".join(names), encoding="utf-8")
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


def _start_logging(log: Path) -> logging.Handler:
    """Log to the file and the terminal, and return the terminal's handler."""
    terminal = logging.StreamHandler()
    terminal.setFormatter(logging.Formatter("skysieve: %(message)s"))
    logger.addHandler(terminal)
    logger.addHandler(logging.FileHandler(log, mode="w", encoding="utf-8"))
    logger.setLevel(logging.INFO)
    # On a full disk, each line that the log cannot take would print a traceback.
    logging.raiseExceptions = False
    return terminal


def _limit_threads(threads: int) -> None:
    """Jobs run their own tasks side by side. BLAS threads would add to those, and alter sums."""
    threadpool_limits(1)
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    if arrow := sys.modules.get("pyarrow"):
        arrow.set_cpu_count(threads)
        arrow.set_io_thread_count(threads)


def _show_progress(name: str, done: threading.Event) -> None:
    seconds = 0
    while not done.wait(_PROGRESS_INTERVAL_S):
        seconds += _PROGRESS_INTERVAL_S
        logger.info("%s is still running, after %d:%02d.", name, *divmod(seconds, 60))


@contextmanager
def run_job(script_globals: dict[str, Any]) -> Iterator[Job]:
    """Run a script's body. A user's mistake ends it with one message and no traceback."""
    gc.freeze()  # Spares the collector, and the exit, a walk through all that was imported.
    snakemake = script_globals["snakemake"]
    log, job, done = Path(snakemake.log[0]), Job(snakemake), threading.Event()
    name = " ".join([snakemake.rule, *snakemake.wildcards])
    cause = log.with_suffix(".error")
    cause.unlink(missing_ok=True)
    terminal = _start_logging(log)
    _limit_threads(job.threads)
    threading.Thread(target=_show_progress, args=(name, done), daemon=True).start()
    try:
        yield job
        job.publish()
    except Exception as error:
        job.discard()
        if isinstance(error, InputError):
            message = str(error)
        elif isinstance(error, OSError | MemoryError):
            message = f"{name} stopped: {str(error) or 'out of memory'}"
        else:
            logger.exception("%s failed.", name)
            message = f"{name} failed through a fault in skysieve, not in your input. See {log}."
        # The workflow prints this file last, as a cluster job's own output is out of sight.
        with suppress(OSError):
            cause.write_text(message, encoding="utf-8")
            logger.removeHandler(terminal)
        logger.error("%s", message)
        sys.exit(1)
    finally:
        done.set()
