from skysieve.plots.tails.figures import draw_method
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    draw_method(job.results.parent, job.wildcards.method, job.config.plots, job.folder / "figures")
