from skysieve.plots.tails.figures import draw_field
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    draw_field(job.results, job.tails.methods, job.config.plots, job.folder / "figures")
