import sys
from contextlib import contextmanager
from pathlib import Path

import yaml
from snakemake.utils import update_config

from skysieve.config.run import parse_config
from skysieve.errors import InputError
from skysieve.workflow.staleness import code_digest, module_file, pick_settings

ROOT = Path(str(workflow.current_basedir)).parent
ENVIRONMENT = str(ROOT / "envs" / "skysieve.yaml")


@contextmanager
def stop_on_mistake():
    """Turn a user's mistake, found before the first job, into one message."""
    try:
        yield
    except InputError as error:
        print(f"skysieve: {error}", file=sys.stderr)
        sys.exit(1)


# A `configfile:` directive would merge the shipped config into the user's own.
if not workflow.configfiles:
    overrides = dict(config)
    config.clear()
    config.update(yaml.safe_load((ROOT / "config" / "config.yaml").read_bytes()))
    update_config(config, overrides)

with stop_on_mistake():
    SETTINGS = parse_config(config)
RESOLVED = SETTINGS.model_dump(mode="json")
TAILS, PHOTOZ = SETTINGS.tails, SETTINGS.photoz
RESULTS = f"results/{SETTINGS.name}"
LOGS = f"{RESULTS}/logs"


wildcard_constraints:
    method="[a-z-]+",


def uses(script, *keys, modules=(), **derived):
    """All that a rule's result depends on besides its inputs: its code and these settings."""
    roots = [ROOT / "workflow" / "scripts" / f"{script}.py", *map(module_file, modules)]
    return {"code": code_digest(*roots), **pick_settings(RESOLVED, keys), **derived}


def memory(base_mb, per_input_mb=0.0):
    """A memory request that grows with the job's input, and with each retry."""
    return lambda wildcards, input, attempt: int(attempt * (base_mb + per_input_mb * input.size_mb))


def minutes(base, per_input_gb=0.0):
    """A time limit that grows with the job's input, and with each retry."""
    return memory(base, per_input_gb / 1024)


def forget_mistakes():
    for file in Path(LOGS).rglob("*.error"):
        file.unlink()


def repeat_mistakes():
    """End a failed run with its cause, which Snakemake's own output would bury."""
    messages = {file.read_text(encoding="utf-8") for file in Path(LOGS).rglob("*.error")}
    for message in sorted(messages):
        print(f"\nskysieve: {message}", file=sys.stderr)


def print_findings(report_rule):
    """Print the findings, unless this run had another target and they may be out of date."""
    if any(job.rule.name == report_rule.rule.name for job in workflow.dag.jobs):
        findings = Path(report_rule.output.findings).read_text(encoding="utf-8")
        page = Path(report_rule.output.report).resolve()
        print(f"\n{findings}\nReport: {page}", file=sys.stderr)
