from skysieve.storage import write_json
from skysieve.tails.cross_validation import cross_validate
from skysieve.tails.field import Field
from skysieve.tails.likelihood_ratio import model as likelihood_ratio
from skysieve.tails.matched_filter import model as matched_filter
from skysieve.tails.sample import Sample
from skysieve.tails.scores import Model
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    models: dict[str, Model] = {
        "likelihood-ratio": likelihood_ratio.load(job.input.networks),
        "matched-filter": matched_filter.load(job.input.filter),
    }
    zones = cross_validate(models, Sample.load(job.input.sample), Field.load(job.input.field))
    write_json(job.output("gains"), zones)
