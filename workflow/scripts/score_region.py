from skysieve.tails.debris.prediction import Prediction
from skysieve.tails.field import Field
from skysieve.tails.scores import load_model
from skysieve.tails.scoring import score_region
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    model, field = load_model(job.wildcards.method, job.input.model), Field.load(job.input.field)
    sieve = Prediction.load(job.input.prediction).sieve_for(job.wildcards.method)
    sums, picks = score_region(job.input.region, model, field, job.output("scores"), sieve)
    sums.save(job.output("sums"))
    picks.save(job.output("picks"))
