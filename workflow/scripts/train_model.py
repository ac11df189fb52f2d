from skysieve.tails.field import Field
from skysieve.tails.sample import Sample
from skysieve.tails.training import train_method
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    sample, field = Sample.load(job.input.sample), Field.load(job.input.field)
    model, response = train_method(
        job.wildcards.method, sample, field, job.tails, job.config.seed, job.threads
    )
    model.save(job.output("model"))
    response.save(job.output("response"))
