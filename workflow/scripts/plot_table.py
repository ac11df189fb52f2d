from skysieve.config.plots import PlotSettings
from skysieve.plots.style import save_figures
from skysieve.plots.zhang2009 import table_figures
from skysieve.storage import read_json
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    summary, settings = read_json(job.input.summary), job.setting("plots", PlotSettings)
    save_figures(table_figures(summary), job.output("figures"), settings, summary["simulated"])
