from skysieve.catalog.stars import read_stars
from skysieve.tails.survey import survey_target
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    field, sample = survey_target(lambda: read_stars(job.input.regions), job.tails, job.config.seed)
    field.save(job.output("field"))
    sample.save(job.output("sample"))
