"""Fits one mixture-density network to the square root of redshift."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from skysieve.arrays import Bools, Floats, Ints
from skysieve.config.photoz import MixtureSettings
from skysieve.network.adam import descend
from skysieve.network.inputs import Scaling
from skysieve.network.mixture_loss import MixtureLikelihood
from skysieve.network.perceptron import Architecture, Perceptron
from skysieve.network.trainer import Examples
from skysieve.photoz.mixture.model import Encoder

_SPOILED_SHARE, _SPOILED_WEIGHT = 0.1, 0.2
_PRIOR_PRECISION = 0.7
"""Divided by the number of galaxies, this is the weight decay."""
_BATCH_ROWS, _FEWEST_BATCH_ROWS, _FEWEST_BATCHES = 256, 32, 25
# More steps gain nothing on up to 30,000 galaxies. Beyond that they grow as the square root.
_USUAL_STEPS, _USUAL_ROWS = 2000, 30_000
_ENCODED_ROWS = 8192


def hidden_layers_for(galaxy_count: int) -> tuple[int, ...]:
    """Size the networks so that they cannot memorise the set, and so need no early stopping."""
    return (int(np.clip(galaxy_count**0.5 / 2, 8, 48)),) * (2 if galaxy_count < 2000 else 3)


@dataclass(frozen=True)
class Lesson:
    """What every network of the ensemble is taught from. Each array has a row for each galaxy."""

    encoder: Encoder
    scaling: Scaling
    values: Floats
    guessed: Bools
    redshifts: Floats
    weights: Floats
    layers: tuple[int, ...]
    settings: MixtureSettings

    def _batches(
        self, rows: Ints, targets: Floats, size: int, rng: np.random.Generator
    ) -> Iterator[Examples]:
        """Yield without end. Each time a galaxy comes round it has new noise, or a spoiled band."""
        inputs, weights = self.encoder.inputs, self.weights[rows] / self.weights[rows].mean()
        passes = -(-_ENCODED_ROWS // len(rows))
        while True:
            order = np.concatenate([rng.permutation(len(rows)) for _ in range(passes)])
            for picks in np.array_split(order, len(order) // _ENCODED_ROWS):
                values = inputs.jitter(self.values[rows[picks]], rng)
                spoiled = rng.random(len(picks)) < _SPOILED_SHARE
                values[spoiled] = inputs.spoil(values[spoiled], rng)
                encoded = self.scaling(self.encoder(values, self.guessed[rows[picks]]))
                shares = (weights[picks] * np.where(spoiled, _SPOILED_WEIGHT, 1)).astype("f4")
                for end in range(size, len(picks) + 1, size):
                    batch = slice(end - size, end)
                    yield Examples(encoded[batch], targets[picks[batch]], shares[batch])

    def fit(self, task: tuple[Bools, np.random.Generator]) -> Perceptron:
        members, rng = task
        rows, components = np.flatnonzero(members), self.settings.components
        roots = np.sqrt(self.redshifts[rows])
        centre, spread = roots.mean(), max(roots.std(), 1e-6)
        size = int(np.clip(len(rows) // _FEWEST_BATCHES, _FEWEST_BATCH_ROWS, _BATCH_ROWS))
        enough = _USUAL_STEPS * max(1, len(rows) / _USUAL_ROWS) ** 0.5
        steps = int(np.ceil(min(enough, self.settings.max_epochs * len(rows) / size)))

        architecture = Architecture((len(self.scaling.mean), *self.layers, 3 * components))
        start = architecture.random_weights(rng)
        _, centres, log_widths = np.split(architecture.matrices(start)[-1], 3)
        centres[:, -1], log_widths[:, -1] = np.linspace(-0.5, 0.5, components), -1
        batches = self._batches(rows, ((roots - centre) / spread).astype("f4"), size, rng)
        network, decay = Perceptron(architecture, start), _PRIOR_PRECISION / len(rows)
        fitted = descend(network, MixtureLikelihood(), batches, steps, decay).weights

        # Undoing the targets' scaling in the last layer lets the networks' outputs be pooled.
        _, centres, log_widths = np.split(architecture.matrices(fitted)[-1], 3)
        centres *= spread
        centres[:, -1] += centre
        log_widths[:, -1] += np.log(spread)
        return Perceptron(architecture, fitted)
