# ruff: noqa: E402
import gc

# Importing and drawing make many lasting objects, which the collector would keep walking through.
gc.set_threshold(100_000)

from skysieve.plots.tails.figures import draw_field, draw_method
from skysieve.report.run import write_report
from skysieve.tails.analysis import analyse_target
from skysieve.tails.reading import partition_target
from skysieve.tails.target import StarFiles
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    tails, methods, plots = job.folder / "tails", job.tails.methods, job.config.plots
    catalog = partition_target(job.value("stars", StarFiles), job.input.made, job.tails, tails)
    analyse_target(catalog, job.tails, tails, job.config.seed)
    draw_field(tails, methods, plots, tails / "figures")
    for method in methods:
        draw_method(tails, method, plots, tails / method / "figures")
    write_report(job.folder, job.value("config", dict), job.folder)
