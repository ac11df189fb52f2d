"""Lists the jobs of many configs, in one process, so that Snakemake starts only once."""

import json
import sys
from pathlib import Path

from tests.running import ROOT, run_command

STUDIES = (
    *("architecture_search", "robustness", "injection", "validation", "cross_validation"),
    "photoz_table",
)


def jobs_of(configs, folder):
    """Return each config's jobs, the studies' included, or None for a config that is refused."""
    table = folder / "jobs.json"
    table.write_text(json.dumps(configs))
    run_command([sys.executable, "-m", __name__, table], cwd=ROOT)
    return json.loads(table.read_text())


def _describe(job):
    def request(name, attempt):
        return job.rule.expand_resources(job.wildcards_dict, job.input, attempt)[name]

    return {
        "rule": job.rule.name,
        "script": Path(job.rule.script).stem,
        "outputs": list(map(str, job.output)),
        "uses": job.params.uses,
        "records": [*map(str, job.log), job.benchmark and str(job.benchmark)],
        "conda": str(job.rule.conda_env),
        "requests": [[request(name, n) for n in (1, 2)] for name in ("mem_mb", "runtime")],
    }


def _jobs(api, config, folder):
    from snakemake.settings import types

    file = folder / "config.json"
    file.write_text(json.dumps(config))
    run = api.workflow(
        types.ResourceSettings(cores=8),
        config_settings=types.ConfigSettings(configfiles=[file]),
        snakefile=ROOT / "Snakefile",
        workdir=folder,
    )
    try:
        workflow = run._workflow
    except SystemExit:
        return None
    studies = filter(workflow.is_rule, STUDIES)
    run.dag(types.DAGSettings(targets=["all", *studies]))
    workflow._prepare_dag(forceall=True, ignore_incomplete=True, lock_warn_only=True)
    workflow._build_dag()
    return [_describe(job) for job in workflow.dag.jobs if job.rule.script]


def _main(table):
    from snakemake.api import SnakemakeApi

    found = []
    for config in json.loads(table.read_text()):
        with SnakemakeApi() as api:
            found.append(_jobs(api, config, table.parent))
    table.write_text(json.dumps(found))


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
