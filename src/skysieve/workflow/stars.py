"""What the rules that follow `score_region` read."""

from skysieve.tails.debris.prediction import Prediction
from skysieve.tails.field import Field
from skysieve.tails.sample import Sample
from skysieve.tails.scores import Sums, load_model
from skysieve.tails.searching import Scored
from skysieve.workflow.job import Job


def scored_inputs(job: Job) -> Scored:
    return Scored(
        job.input.regions,
        job.input.scores,
        job.input.picks,
        Sums.merged(job.input.sums),
        Field.load(job.input.field),
        Sample.load(job.input.sample),
        load_model(job.wildcards.method, job.input.model),
        Prediction.load(job.input.prediction),
    )
