from skysieve.storage import write_json
from skysieve.tails.searching import injected_share
from skysieve.tails.tail import Tracing
from skysieve.workflow.job import run_job
from skysieve.workflow.stars import scored_inputs

with run_job(globals()) as job:
    tracing, step = Tracing.load(job.input.tracing), int(job.wildcards.density)
    completeness = injected_share(scored_inputs(job), tracing, step, job.tails, job.config.seed)
    write_json(job.output("completeness"), completeness)
