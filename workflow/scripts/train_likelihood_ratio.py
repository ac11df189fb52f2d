from skysieve.config.tails import LikelihoodRatioSettings
from skysieve.storage import read_json
from skysieve.tails.candidates import select_contrast
from skysieve.tails.field import Field
from skysieve.tails.likelihood_ratio.training import train_likelihood_ratio
from skysieve.tails.sample import Sample
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    settings = job.setting("tails.likelihood_ratio", LikelihoodRatioSettings)
    field, sample = Field.load(job.input.field), Sample.load(job.input.sample)
    train_likelihood_ratio(
        select_contrast(sample, field, settings.max_members, settings.max_field_stars),
        field.projection,
        read_json(job.input.catalog)["reference_band"],
        settings,
        job.setting("seed", int),
        job.threads,
    ).save(job.output("model"))
