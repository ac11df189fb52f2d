from skysieve.storage import write_json
from skysieve.tails.field import Field
from skysieve.tails.scores import Sums
from skysieve.tails.tail import Tracing
from skysieve.tails.tracing.injection import measure_completeness
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    completeness = measure_completeness(
        Sums.load(job.input.sums),
        Field.load(job.input.field),
        Tracing.load(job.input.tracing),
        int(job.wildcards.density),
        job.tails.injection,
        job.tails.tracing,
        job.config.seed,
    )
    write_json(job.output("completeness"), completeness)
