from astropy.table import Table

from skysieve.photoz.evaluation import HeldOut
from skysieve.plots.photoz.figures import redshift_figures
from skysieve.plots.style import save_figures
from skysieve.storage import read_json
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    metrics, counts = read_json(job.input.metrics), read_json(job.input.counts)
    held_out = HeldOut.load(job.input.held_out) if job.input.held_out else None
    figures = redshift_figures(metrics, counts, Table.read(job.input.nz), held_out)
    simulated = metrics.get("simulated") or counts["simulated"]
    save_figures(figures, job.folder / "figures", job.config.plots, simulated)
