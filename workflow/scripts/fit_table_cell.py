from skysieve.config.photoz import PaperNetworkSettings
from skysieve.photoz.paper.table import TableSample, fit_cell
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    shared = {name: job.setting(f"photoz.paper.{name}") for name in ("weight_decay", "max_epochs")}
    candidates = [
        PaperNetworkSettings(hidden_layers=layers, **shared)
        for layers in job.setting("photoz.table.architectures")
    ]
    sample, cell = TableSample.load(job.input.sample), job.wildcards
    fitted = fit_cell(sample, cell.pattern, cell.sample, candidates, job.setting("seed"))
    fitted.save(job.output("cell"))
