from skysieve.photoz.model_file import SavedModel
from skysieve.storage import write_json
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    saved = SavedModel.load(job.input.model[0], job.wildcards.method)
    write_json(job.output("metrics"), saved.metrics)
