from skysieve.tails.field import Field
from skysieve.tails.scores import load_model
from skysieve.tails.scoring import score_region
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    model = load_model(job.wildcards.method, job.input.model)
    sums = score_region(job.input.region, model, Field.load(job.input.field), job.output("scores"))
    sums.save(job.output("sums"))
