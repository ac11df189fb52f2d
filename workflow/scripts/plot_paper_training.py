from skysieve.config.plots import PlotSettings
from skysieve.plots.style import save_figures
from skysieve.plots.zou2009.training import training_figures
from skysieve.storage import read_json
from skysieve.tails.sample import Sample
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    save_figures(
        training_figures(Sample.load(job.input.stars), read_json(job.input.summary)),
        job.output("figures"),
        job.setting("plots", PlotSettings),
        read_json(job.input.catalog)["simulated"],
    )
