from skysieve.catalog.stars import read_stars
from skysieve.tails.field import Field
from skysieve.tails.sample import draw_sample
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    field = Field.load(job.input.field)
    sample = draw_sample(read_stars(job.input.regions), field, job.setting("seed", int))
    sample.save(job.output("sample"))
