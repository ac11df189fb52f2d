from skysieve.config.tails import FilterSettings
from skysieve.storage import read_json
from skysieve.tails.candidates import select_contrast
from skysieve.tails.field import Field
from skysieve.tails.matched_filter.training import train_matched_filter
from skysieve.tails.sample import Sample
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    settings = job.setting("tails.matched_filter", FilterSettings)
    field, sample = Field.load(job.input.field), Sample.load(job.input.sample)
    train_matched_filter(
        select_contrast(sample, field, settings.max_members, settings.max_field_stars),
        read_json(job.input.catalog)["reference_band"],
        settings,
        job.setting("seed", int),
    ).save(job.output("model"))
