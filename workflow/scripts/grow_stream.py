from skysieve.tails.stream.surveying import survey_stream
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    field, sample, prediction = survey_stream(job.input.regions, job.tails, job.config.seed)
    field.save(job.output("field"))
    sample.save(job.output("sample"))
    prediction.save(job.output("prediction"))
