from skysieve.config.plots import PlotSettings
from skysieve.plots.style import save_figures
from skysieve.plots.tails.king import king_figures
from skysieve.storage import read_json
from skysieve.tails.king_result import KingResult
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    save_figures(
        king_figures(KingResult.load(job.input.king)),
        job.output("figures"),
        job.setting("plots", PlotSettings),
        read_json(job.input.catalog)["simulated"],
    )
