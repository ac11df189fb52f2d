from skysieve.catalog.stars import read_stars
from skysieve.config.tails import Cluster, FootprintSettings, SampleSettings
from skysieve.tails.survey import survey_field
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    survey_field(
        lambda: read_stars(job.input.regions),
        job.setting("tails.cluster", Cluster),
        job.setting("tails.sample", SampleSettings),
        job.setting("tails.footprint", FootprintSettings),
    ).save(job.output("field"))
