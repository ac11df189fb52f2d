"""What happens around a run's jobs: before the first, and after the last."""

import atexit
import hashlib
import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from skysieve.config.overrides import settle_overrides
from skysieve.config.run import Config, parse_config
from skysieve.errors import InputError
from skysieve.workflow.ledger import Attic, Ledger, Step, write_whole
from skysieve.workflow.sources import named_files

_FROZEN_CONFIG = "SKYSIEVE_FROZEN_CONFIG"


@contextmanager
def stop_on_mistake() -> Iterator[None]:
    """Turn a user's mistake, found before the first job, into one message."""
    try:
        yield
    except (InputError, OSError) as error:
        print(f"skysieve: {error}", file=sys.stderr)
        sys.exit(1)


def read_settings(workflow: Any, config: Mapping[str, Any]) -> Config:
    """A cluster job takes the config as it was when the run began, whatever the file says now."""
    if not workflow.is_main_process and _FROZEN_CONFIG in os.environ:
        return parse_config(json.loads(Path(os.environ[_FROZEN_CONFIG]).read_bytes()))
    return parse_config(settle_overrides(config, workflow.config_settings.config))


def _digest(uses: Mapping[str, Any]) -> str:
    return hashlib.sha256(repr(uses).encode()).hexdigest()


def _steps(jobs: Any) -> list[Step]:
    # Target rules make nothing, and downloads, which declare no code, never go out of date.
    return [
        Step(
            job.rule.name,
            dict(job.wildcards_dict),
            [str(path) for path in job.input],
            [str(path) for path in (*job.output, *job.log, job.benchmark) if path],
            _digest(job.params.uses),
        )
        for job in jobs
        if "code" in job.params.get("uses", ())
    ]


def _outputs(steps: list[Step]) -> set[str]:
    return {path for step in steps for path in step.outputs}


def _print_last(text: str) -> None:
    """Snakemake's own closing lines come after its hooks."""
    atexit.register(print, f"\n{text}", file=sys.stderr)


class Hooks:
    def __init__(self, workflow: Any, settings: Config, results: str) -> None:
        self._workflow, self._settings, self._results = workflow, settings, Path(results)
        self._ledger = self._results / ".ledger.json"
        self._attic = Attic(self._results)
        self._method_folders = [
            f"{results}/{analysis}/{method}"
            for analysis, section in (("tails", settings.tails), ("photoz", settings.photoz))
            if section
            for method in section.methods
        ]

    def _is_current(self, step: Step) -> bool:
        if not self._workflow.is_rule(step.rule):
            return False
        uses = self._workflow.get_rule(step.rule).params.uses
        try:
            uses = uses(SimpleNamespace(**step.wildcards)) if callable(uses) else uses
        except (KeyError, AttributeError):  # The config or the rule no longer has this wildcard.
            return False
        return _digest(uses) == step.digest

    def changed_outputs(self) -> list[str]:
        """Return outputs whose code or settings have changed since they were made."""
        with stop_on_mistake():
            ledger = Ledger.load(self._ledger)
        return [step.outputs[0] for step in ledger.steps if not self._is_current(step)]

    def start(self) -> None:
        with stop_on_mistake():
            for file in self._causes():
                file.unlink()
            self._set_aside_outdated()
            frozen = self._results.resolve() / "logs" / "config.json"
            write_whole(frozen, self._settings.model_dump_json(indent=2))
            os.environ[_FROZEN_CONFIG] = str(frozen)

    def _set_aside_outdated(self) -> None:
        ledger, dag = Ledger.load(self._ledger), self._workflow.dag
        planned, due = _steps(dag.jobs), _steps(dag.needrun_jobs())
        remade = _outputs(due)
        outdated: set[str] = set()
        if not self._workflow.touch:
            kept = _outputs(planned) - remade
            outdated = ledger.outdated(self._is_current, self._method_folders, remade, kept)
            named = {Path(file).resolve() for file in named_files(self._settings)}
            in_use = named | {folder for file in named for folder in file.parents}
            moving = {path for path in outdated if Path(path).resolve() not in in_use}
            if any(Path(path).exists() for path in moving - remade):
                note = f"Results that no longer match the config go to {self._attic.folder}/."
                print(f"skysieve: {note}", file=sys.stderr)
            self._attic.store(moving)
        standing = [step for step in ledger.steps if outdated.isdisjoint(step.outputs)]
        steps = {step.outputs[0]: step for step in (*planned, *standing, *due)}
        Ledger(list(steps.values()), self._method_folders).save(self._ledger)

    def _causes(self) -> list[Path]:
        return list((self._results / "logs").rglob("*.error"))

    def succeed(self, findings: str, report: str) -> None:
        current = _outputs(_steps(self._workflow.dag.jobs))
        self._attic.discard(path for path in current if Path(path).exists())
        if report in current and Path(findings).exists():
            text = Path(findings).read_text(encoding="utf-8")
            _print_last(f"{text}\nReport: {Path(report).resolve()}")

    def fail(self) -> None:
        causes = {file.read_text(encoding="utf-8") for file in self._causes()} - {""}
        lines = [f"skysieve: {cause}" for cause in sorted(causes)]
        if self._attic.folder.exists():
            lines.insert(0, f"Earlier results are kept in {self._attic.folder}/.")
        if lines:
            _print_last("\n".join(lines))
