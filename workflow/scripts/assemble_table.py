from itertools import product

from astropy.table import Table

from skysieve.photoz.paper.layout import PATTERNS, SAMPLES
from skysieve.photoz.paper.table import Cell, TableSample, assemble_table
from skysieve.storage import write_json
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    cells = dict(zip(product(PATTERNS, SAMPLES), map(Cell.load, job.input.cells), strict=True))
    samples, seed = job.setting("photoz.table.bootstrap_samples"), job.setting("seed")
    summary = assemble_table(TableSample.load(job.input.sample), cells, samples, seed)
    summary["simulated"] = job.setting("simulated")
    write_json(job.output("summary"), summary)
    Table(summary.pop("rows"), meta=summary).write(job.output("table"), format="ascii.ecsv")
