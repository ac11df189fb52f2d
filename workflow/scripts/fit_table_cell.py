from skysieve.config.photoz import PaperNetworkSettings
from skysieve.photoz.paper.table import TableSample, fit_cell
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    shared = {
        "weight_decay": job.photoz.paper.weight_decay,
        "max_epochs": job.photoz.paper.max_epochs,
    }
    trials = [
        PaperNetworkSettings.model_validate(shared | {"hidden_layers": layers})
        for layers in job.photoz.table.architectures
    ]
    sample, cell = TableSample.load(job.input.sample), job.wildcards
    fit_cell(sample, cell.pattern, cell.sample, trials, job.config.seed).save(job.output("cell"))
