from skysieve.config.plots import PlotSettings
from skysieve.plots.paper_training import training_plates
from skysieve.plots.style import save_plates
from skysieve.storage import read_json
from skysieve.tails.sample import Sample
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    save_plates(
        training_plates(Sample.load(job.input.stars), read_json(job.input.summary)),
        job.output("figures"),
        job.setting("plots", PlotSettings),
        read_json(job.input.catalog)["simulated"],
    )
