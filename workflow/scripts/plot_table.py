from skysieve.config.plots import PlotSettings
from skysieve.plots.photoz_table import table_plates
from skysieve.plots.style import save_plates
from skysieve.storage import read_json
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    summary, settings = read_json(job.input.summary), job.setting("plots", PlotSettings)
    save_plates(table_plates(summary), job.output("figures"), settings, summary["simulated"])
