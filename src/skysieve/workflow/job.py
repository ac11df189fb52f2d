"""The frame around each rule's script: its settings, its log, and one message for a mistake."""

import gc
import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter
from threadpoolctl import threadpool_limits

from skysieve.config.photoz import PhotozSettings
from skysieve.config.tails import TailsSettings
from skysieve.errors import InputError
from skysieve.workflow.settings import partial_config
from skysieve.workflow.staging import Staging

T = TypeVar("T")

logger = logging.getLogger("skysieve")

_PROGRESS_INTERVAL_S = 30


class Job:
    def __init__(self, snakemake: Any, staging: Staging) -> None:
        uses = snakemake.params.uses
        self.input, self.wildcards = snakemake.input, snakemake.wildcards
        self.threads: int = snakemake.threads
        self.config = partial_config(uses["settings"])
        """Only the settings that the rule declares."""
        self.results = staging.results
        """The folder of the job's results, for reading those of earlier jobs."""
        self.folder = staging.folder
        """Where to write. It becomes part of `results` when the job succeeds."""
        self.publish_extras = staging.publish_extras
        self._values, self._outputs = uses["values"], snakemake.output

    @property
    def tails(self) -> TailsSettings:
        assert self.config.tails is not None
        return self.config.tails

    @property
    def photoz(self) -> PhotozSettings:
        assert self.config.photoz is not None
        return self.config.photoz

    def value(self, name: str, kind: type[T]) -> T:
        return TypeAdapter(kind).validate_python(self._values[name])

    def output(self, name: str) -> Path:
        """Return where to write a declared output."""
        path = self.folder / Path(self._outputs[name]).relative_to(self.results)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def _start_logging(log: Path, *subjects: str | None) -> logging.Handler:
    """Log to the file and the terminal, and return the terminal's handler."""
    terminal = logging.StreamHandler()
    prefix = {"prefix": "".join(f"{each}: " for each in ("skysieve", *subjects) if each)}
    terminal.setFormatter(logging.Formatter("%(prefix)s%(message)s", defaults=prefix))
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


def _explain(error: Exception, name: str, log: Path) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError | MemoryError):
        return f"{name} stopped: {str(error) or 'out of memory'}"
    logger.error("%s failed.", name, exc_info=error)
    return f"{name} failed through a fault in skysieve, not in your input. See {log}."


def cause_file(log: Path) -> Path:
    """The workflow prints this file last, as a cluster job's own output is out of sight."""
    return log.with_name(f".{log.stem}.error")


@contextmanager
def run_job(script_globals: dict[str, Any]) -> Iterator[Job]:
    """Run a script's body. A mistake stops the run with one message, or else only one cluster."""
    gc.freeze()  # Spares the collector, and the exit, a walk through all that was imported.
    snakemake = script_globals["snakemake"]
    wildcards, log, done = dict(snakemake.wildcards), Path(snakemake.log[0]), threading.Event()
    cluster = wildcards.pop("target", "").partition("/clusters/")[2]
    name = " ".join([snakemake.rule, *wildcards.values()])
    cause_file(log).unlink(missing_ok=True)
    terminal = _start_logging(log, cluster, wildcards.get("method"))
    _limit_threads(snakemake.threads)
    threading.Thread(target=_show_progress, args=(name, done), daemon=True).start()
    staging = Staging(snakemake)
    try:
        try:
            staging.begin()
            if cluster and (earlier := staging.upstream_failure):
                staging.give_up(earlier)
                sys.exit(0)
            yield Job(snakemake, staging)
            staging.publish()
        except Exception as error:
            # A full disk says nothing about a cluster, and another run may succeed.
            if not cluster or isinstance(error, OSError | MemoryError):
                raise
            staging.give_up(reason := _explain(error, name, log))
            logger.info("Not measured. %s", reason)
    except KeyboardInterrupt:
        staging.discard()
        sys.exit(1)
    except Exception as error:
        staging.discard()
        message = _explain(error, name, log)
        with suppress(OSError):
            cause_file(log).write_text(message, encoding="utf-8")
            logger.removeHandler(terminal)
        logger.error("%s", message)
        sys.exit(1)
    finally:
        done.set()
