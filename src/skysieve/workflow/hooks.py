"""What happens around a run's jobs: before the first, and after the last."""

import atexit
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from skysieve.errors import InputError
from skysieve.workflow.job import cause_file
from skysieve.workflow.settings import freeze_config
from skysieve.workflow.stamps import SUFFIX, Stamp
from skysieve.workflow.steps import Step, Workshop

# Snakemake's log events and messages that describe each job. Its own log file keeps them.
_CHATTER_EVENTS = ("job_info", "group_info", "job_started", "job_finished")
_CHATTER_MESSAGES = ("Select jobs to execute", "Activating conda")
_MOST_LEFTOVERS = 6


@contextmanager
def stop_on_mistake() -> Iterator[None]:
    """Turn a user's mistake, found before the first job, into one message."""
    try:
        yield
    except (InputError, OSError) as error:
        print(f"skysieve: {error}", file=sys.stderr)
        sys.exit(1)


def _is_news(record: logging.LogRecord) -> bool:
    is_chatter = getattr(record, "event", None) in _CHATTER_EVENTS
    return not (is_chatter or str(record.msg).startswith(_CHATTER_MESSAGES))


def _print_last(lines: list[str]) -> None:
    """Snakemake's own closing lines come after its hooks."""
    if lines:
        atexit.register(print, "\n".join(["", *lines]), file=sys.stderr)


class _Wildcards(dict[str, str]):
    """Stands in for Snakemake's, outside a job."""

    __getattr__ = dict.__getitem__


@dataclass(frozen=True)
class Hooks:
    workshop: Workshop
    reports: dict[str, Step]
    """By target, the step that writes its report."""

    @property
    def _results(self) -> Path:
        return Path(self.workshop.plan.results)

    def _report_is_current(self, target: str, known_stale: bool) -> bool:
        wildcards = _Wildcards(target=target)
        stamps = Stamp.load(self.reports[target].stamp(wildcards)).ancestry()
        return (
            self.reports[target].is_current(wildcards)
            and all(stamp.is_intact() for stamp in stamps.values())
            and not (known_stale and any(not self.workshop.checked.get(p, True) for p in stamps))
        )

    def _remove_stale_reports(self, known_stale: bool) -> None:
        for target in self.reports:
            if not self._report_is_current(target, known_stale):
                for name in ("report.html", "findings.txt"):
                    Path("results", target, name).unlink(missing_ok=True)

    def _causes(self) -> list[Path]:
        return list(self._results.glob(f"**/logs/**/{cause_file(Path('*.log'))}"))

    def start(self, snakemake_logger: logging.Logger) -> None:
        if not snakemake_logger.isEnabledFor(logging.DEBUG):
            for handler in snakemake_logger.handlers:
                is_file = isinstance(handler, logging.FileHandler)
                if isinstance(handler, logging.StreamHandler) and not is_file:
                    handler.addFilter(_is_news)
        with stop_on_mistake():
            for file in self._causes():
                file.unlink()
            self._remove_stale_reports(known_stale=True)
            freeze_config(self.workshop.plan.config, self._results / "logs" / "config.json")

    def _tidy(self) -> None:
        """Of a cluster that could not be measured, leave only the reason."""
        for stamp in map(Stamp.load, self.workshop.checked):
            for file in stamp.results if stamp.failure else ():
                if file.name != "findings.txt":
                    file.unlink(missing_ok=True)
                    with suppress(OSError):
                        os.removedirs(file.parent)  # Only empty ones.
        self._remove_stale_reports(known_stale=False)

    def succeed(self) -> None:
        self._tidy()
        name, report = self.workshop.plan.name, self._results / "report.html"
        was_asked_for = self.reports[name].stamp({"target": name}) in self.workshop.checked
        if was_asked_for and report.exists():
            findings = (self._results / "findings.txt").read_text(encoding="utf-8")
            _print_last([*self._leftovers(), findings, f"Report: {report.resolve()}"])

    def _leftovers(self) -> list[str]:
        """Name the results that this run did not look at, which may be from other settings."""
        current = {file for path in self.workshop.checked for file in Stamp.load(path).results}
        in_use = {folder for file in current for folder in file.parents}
        others = set(self._results.rglob(f".*{SUFFIX}")) - set(self.workshop.checked)
        names = sorted(
            {
                str(next(p for p in (*file.parents[::-1], file) if p not in in_use))
                for path in others
                for file in Stamp.load(path).results
                if file not in current and file.exists()
            }
        )
        more = f" and {len(names) - _MOST_LEFTOVERS} more" * (len(names) > _MOST_LEFTOVERS)
        listed = ", ".join(names[:_MOST_LEFTOVERS]) + more
        return [f"Not part of this run, and perhaps from other settings: {listed}.\n"] * bool(names)

    def fail(self) -> None:
        self._tidy()
        causes = {file.read_text(encoding="utf-8") for file in self._causes()} - {""}
        warning = f"The run did not finish, so {self._results}/ may hold results of an earlier one."
        _print_last([warning, *(f"skysieve: {cause}" for cause in sorted(causes))])
