from pathlib import Path

from skysieve.storage import read_json
from skysieve.tails.clusters.table import cluster_table
from skysieve.workflow.job import run_job
from skysieve.workflow.stamps import stamps_of

with run_job(globals()) as job:
    rows = []
    for label, findings in zip(job.value("clusters", list[str]), job.input.findings, strict=True):
        failure = next(stamps_of([Path(findings)])).failure
        summary = Path(findings).parent / "tails" / job.tails.methods[0] / "summary.json"
        rows.append((label, failure or read_json(summary)))
    cluster_table(rows).write(job.output("table"))
