"""The trained networks of the paper's method, and what they say of a star."""

from dataclasses import dataclass

import numpy as np

from skysieve.catalog.stars import Stars
from skysieve.errors import InputError
from skysieve.network.ensemble import Ensemble
from skysieve.network.losses import sigmoid
from skysieve.storage import BundleFormat, PathLike
from skysieve.tails.paper.inputs import FilledMagnitudes
from skysieve.tails.scores import Scores

_FORMAT = BundleFormat("model of the paper method", 1)


@dataclass(frozen=True)
class ZouModel:
    inputs: FilledMagnitudes
    ensemble: Ensemble
    faint_limit_mag: float

    def score(self, stars: Stars) -> Scores:
        if lacking := [band for band in self.inputs.bands if band not in stars.bands]:
            raise InputError(f"The model needs bands that these stars lack: {', '.join(lacking)}.")
        probability = np.zeros(len(stars), np.float32)
        for outputs in self.ensemble.outputs(self.inputs(stars)):
            probability += sigmoid(outputs[0])
        probability /= len(self.ensemble.networks)
        mapped = stars.cut_mag < self.faint_limit_mag
        return Scores(probability, probability * mapped, mapped)

    def save(self, path: PathLike) -> None:
        _FORMAT.save(path, self)


def load(path: PathLike) -> ZouModel:
    return _FORMAT.load(path, ZouModel)
