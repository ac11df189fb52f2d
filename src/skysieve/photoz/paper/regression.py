"""The paper's estimator: one tanh network, fitted by least squares, and its three sets."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skysieve.arrays import Bools, Floats, Ints
from skysieve.config.photoz import PaperNetworkSettings
from skysieve.network.ensemble import Ensemble
from skysieve.network.inputs import Scaling
from skysieve.network.losses import SquaredError
from skysieve.network.perceptron import Architecture, Perceptron
from skysieve.network.trainer import Examples, Schedule, train
from skysieve.photoz.metrics import rms
from skysieve.photoz.training_range import TrainingRange


@dataclass(frozen=True)
class Split:
    training: Bools
    validation: Bools
    test: Bools


@dataclass(frozen=True)
class SetSizes:
    training: int
    validation: int
    test: int

    def split(self, places: Ints, members: Bools) -> Split:
        """Split `members` in these sizes, or in these proportions if there are too few."""
        objects, index = np.unique(places[members], return_inverse=True)
        scale = min(1, len(objects) / (self.training + self.validation + self.test))
        edges = np.round(scale * np.cumsum([self.training, self.validation]))
        part = np.full(len(places), -1)
        part[members] = np.digitize(index, edges)
        return Split(part == 0, part == 1, part == 2)


# Zhang, Li & Zhao (2009).
SET_SIZES = {
    "all": SetSizes(150_000, 50_000, 175_929),
    "early": SetSizes(80_000, 20_000, 91_200),
    "late": SetSizes(80_000, 20_000, 84_729),
}
_PATIENCE = 10


@dataclass(frozen=True)
class Regression:
    network: Ensemble
    range: TrainingRange
    """Inputs are held inside it, since one wild extrapolation can rule a whole set's rms."""
    validation_rms: float
    best_epoch: int

    @classmethod
    def fit(
        cls,
        features: Floats,
        redshifts: Floats,
        split: Split,
        settings: PaperNetworkSettings,
        seed: int,
        row_weights: Floats | None = None,
    ) -> Self:
        limits = TrainingRange.of(features[split.training])
        features = limits.clip(features)
        scaling = Scaling.robust(features[split.training])
        centre, spread = (
            redshifts[split.training].mean(),
            max(redshifts[split.training].std(), 1e-6),
        )
        training, validation = (
            Examples(
                scaling(features[rows]),
                (redshifts[rows] - centre) / spread,
                None if row_weights is None else row_weights[rows],
            )
            for rows in (split.training, split.validation)
        )
        architecture = Architecture((features.shape[1], *settings.hidden_layers, 1))
        start = Perceptron.random(architecture, np.random.default_rng(seed))
        decay = 0.5 / len(training) if settings.weight_decay is None else settings.weight_decay
        schedule = Schedule(settings.max_epochs, _PATIENCE, decay)
        fit = train(start, SquaredError(), training, validation, schedule)
        weights = fit.network.weights.copy()
        last = architecture.matrices(weights)[-1]
        last *= spread
        last[:, -1] += centre
        network = Ensemble(scaling, (Perceptron(architecture, weights),))
        errors = redshifts[split.validation] - network.outputs(features[split.validation])[0, 0]
        return cls(network, limits, rms(errors), fit.epoch)

    def z_phot(self, features: Floats) -> Floats:
        z_phot: Floats = np.maximum(self.network.outputs(self.range.clip(features))[0, 0], 0)
        return z_phot
