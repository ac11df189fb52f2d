from skysieve.storage import write_json
from skysieve.tails.cross_validation import cross_validate
from skysieve.tails.field import Field
from skysieve.tails.sample import Sample
from skysieve.tails.scores import load_model
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    files = zip(job.value("methods", list[str]), job.input.models, strict=True)
    models = {method: load_model(method, path) for method, path in files}
    zones = cross_validate(models, Sample.load(job.input.sample), Field.load(job.input.field))
    write_json(job.output("gains"), zones)
