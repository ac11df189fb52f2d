"""Lists what the jobs of many configs declare, in one process, so that Snakemake starts once."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from tests.running import ROOT, run_command

STUDIES = {
    "tails": ["architecture_search", "robustness", "injection", "validation", "cross_validation"],
    "photoz": ["photoz_table"],
}


def jobs_of(configs, folder):
    """Return each config's jobs, the studies' included, or None for a config that is refused."""
    table = folder / "jobs.json"
    table.write_text(json.dumps(configs))
    run_command([sys.executable, "-m", __name__, table], cwd=ROOT)
    return json.loads(table.read_text())


def _jobs(api, config, folder):
    from snakemake.settings import types

    from skysieve.workflow.plan import Download
    from skysieve.workflow.steps import Step

    jobs = {}

    def recorded(uses):
        def record(self, wildcards):
            log = getattr(self, "log", "{parcel}").format(**wildcards)
            found = uses(self, wildcards)
            jobs[self.name, log] = {
                "rule": self.name if isinstance(self, Step) else "download",
                "log": log,
                "uses": found,
                **wildcards,
            }
            return found

        return record

    file = folder / "config.json"
    file.write_text(json.dumps(config))
    tails = config.get("tails")
    targets = ["all", *STUDIES["tails"] * bool(tails and not tails.get("stream"))]
    targets += STUDIES["photoz"] * bool((config.get("photoz") or {}).get("training"))
    with (
        patch.object(Step, "uses", recorded(Step.uses)),
        patch.object(Download, "uses", recorded(Download.uses)),
        suppress(SystemExit),
    ):
        api.workflow(
            types.ResourceSettings(cores=8),
            config_settings=types.ConfigSettings(configfiles=[file]),
            snakefile=ROOT / "Snakefile",
            workdir=folder,
        ).dag(types.DAGSettings(targets=targets)).execute_workflow("dryrun")
    return list(jobs.values()) or None


def _main(table):
    from snakemake.api import SnakemakeApi

    found = []
    for config in json.loads(table.read_text()):
        with SnakemakeApi() as api:
            found.append(_jobs(api, config, table.parent))
    table.write_text(json.dumps(found))


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
