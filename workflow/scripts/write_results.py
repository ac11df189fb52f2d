from skysieve.storage import read_json
from skysieve.tails.field import Field
from skysieve.tails.results import Evidence, write_results
from skysieve.tails.sample import Sample
from skysieve.tails.scores import load_model
from skysieve.tails.tail import Tracing
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    evidence = Evidence(
        read_json(job.input.catalog),
        job.input.regions,
        job.input.scores,
        Field.load(job.input.field),
        Sample.load(job.input.sample),
        load_model(job.wildcards.method, job.input.model),
        Tracing.load(job.input.tracing),
    )
    write_results(job.wildcards.method, evidence, job.tails, job.folder)
