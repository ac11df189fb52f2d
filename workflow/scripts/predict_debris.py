from skysieve.tails.debris.prediction import predict_debris
from skysieve.tails.field import Field
from skysieve.tails.sample import Sample
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    field, sample = Field.load(job.input.field), Sample.load(job.input.sample)
    prediction = predict_debris(field, sample, job.tails, job.config.seed)
    prediction.save(job.output("prediction"))
