from itertools import product

from astropy.table import Table

from skysieve.photoz.paper.layout import PATTERNS, SAMPLES
from skysieve.photoz.paper.table import Cell, TableSample, assemble_table
from skysieve.plots.style import save_figures
from skysieve.plots.zhang2009 import table_figures
from skysieve.storage import write_json
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    cells = dict(zip(product(PATTERNS, SAMPLES), map(Cell.load, job.input.cells), strict=True))
    sample, simulated = TableSample.load(job.input.sample), job.value("simulated", bool)
    summary = assemble_table(sample, cells, job.photoz.table.bootstrap_samples, job.config.seed)
    summary["simulated"] = simulated
    write_json(job.output("summary"), summary)
    save_figures(table_figures(summary), job.folder / "figures", job.config.plots, simulated)
    Table(summary.pop("rows"), meta=summary).write(job.output("table"))
