from skysieve.catalog.stars import read_stars
from skysieve.errors import InputError
from skysieve.storage import write_json
from skysieve.tails.field import Field
from skysieve.tails.paper.robustness import variant_sums
from skysieve.tails.paper.variants import Variant
from skysieve.tails.sample import Sample
from skysieve.tails.scores import Sums
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    variant, field = job.value("variant", Variant), Field.load(job.input.field)
    sample, stream = Sample.load(job.input.sample), read_stars(job.input.regions)
    settings, seed = job.tails.paper.training, job.config.seed
    try:
        sums, failure = (
            variant_sums(variant, sample, field, stream, settings, seed, job.threads),
            None,
        )
    except InputError as error:  # A variant that the data cannot support is itself a result.
        sums, failure = Sums.empty(field.grid), str(error)
    sums.save(job.output("sums"))
    write_json(job.output("status"), {"label": variant.label, "failure": failure})
