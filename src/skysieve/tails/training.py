"""Training any method."""

from operator import attrgetter

from skysieve.config.tails import TailsSettings
from skysieve.tails.field import Field
from skysieve.tails.methods import METHODS
from skysieve.tails.response import Response
from skysieve.tails.sample import Sample
from skysieve.tails.scores import Model


def train_method(
    method: str, sample: Sample, field: Field, settings: TailsSettings, seed: int, threads: int = 1
) -> tuple[Model, Response]:
    """The response comes from the stars that training chose, so that the two cannot differ."""
    own = attrgetter(METHODS[method].settings)(settings)
    training = METHODS[method].module("training")
    model, contrast = training.train_on_sample(sample, field, own, seed, threads)
    return model, Response.measure(model, contrast)
