"""A multilayer perceptron with linear outputs, evaluated in float32 blocks that fit the cache.

Inside this package arrays are shaped (neurons, rows), so that the long axis is contiguous.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, Self

import numpy as np

from skysieve.arrays import Floats

Activation = Literal["logsig", "tanh"]

# Both are scale * tanh(scale * v) + offset, and NumPy's tanh is much quicker than its sigmoid.
_SCALE_AND_OFFSET = {"logsig": (0.5, 0.5), "tanh": (1.0, 0.0)}


@dataclass(frozen=True)
class Architecture:
    sizes: tuple[int, ...]
    """Neurons per layer, from the inputs to the outputs."""
    activation: Activation = "tanh"

    @cached_property
    def shapes(self) -> list[tuple[int, int]]:
        """Each layer's matrix: a row per neuron, with the bias in the last column."""
        return [(after, before + 1) for before, after in pairwise(self.sizes)]

    @cached_property
    def slices(self) -> list[slice]:
        ends = np.cumsum([0] + [rows * columns for rows, columns in self.shapes]).tolist()
        return [slice(start, end) for start, end in pairwise(ends)]

    @property
    def weight_count(self) -> int:
        return int(self.slices[-1].stop)

    def matrices(self, weights: Floats) -> list[Floats]:
        """Return each layer's view into a flat weight vector."""
        return [
            weights[s].reshape(shape) for s, shape in zip(self.slices, self.shapes, strict=True)
        ]

    def random_weights(self, rng: np.random.Generator) -> Floats:
        """Draw weights that spread standardised inputs over the activation's bend."""
        scale, offset = _SCALE_AND_OFFSET[self.activation]
        weights = rng.standard_normal(self.weight_count)
        layers = self.matrices(weights)
        for depth, layer in enumerate(layers):
            gain = 0.3 if layer is layers[-1] else 1 / scale
            layer[:, :-1] *= gain / np.sqrt(layer.shape[1] - 1) / (scale if depth else 1)
            layer[:, -1] *= 0 if layer is layers[-1] else 0.5 * gain
            if depth:
                layer[:, -1] -= offset * layer[:, :-1].sum(axis=1)
        return weights


@dataclass(frozen=True)
class Perceptron:
    architecture: Architecture
    weights: Floats

    @classmethod
    def random(cls, architecture: Architecture, rng: np.random.Generator) -> Self:
        return cls(architecture, architecture.random_weights(rng))

    @cached_property
    def _tanh_layers(self) -> list[Floats]:
        """The same function as plain tanh layers, with scales and offsets in the weights."""
        scale, offset = _SCALE_AND_OFFSET[self.architecture.activation]
        layers = self.architecture.matrices(self.weights.astype(np.float64))
        for layer in layers[1:]:
            layer[:, -1] += offset * layer[:, :-1].sum(axis=1)
            layer[:, :-1] *= scale
        for layer in layers[:-1]:
            layer *= scale
        return [layer.astype(np.float32) for layer in layers]

    def forward(self, signals: list[Floats]) -> Floats:
        """Fill the buffers of `signal_buffers` from the first one, and return the outputs."""
        *hidden, last = self._tanh_layers
        for layer, (source, target) in zip(hidden, pairwise(signals), strict=True):
            neurons = np.matmul(layer, source, out=target[:-1])
            np.tanh(neurons, out=neurons)
        outputs: Floats = last @ signals[-1]
        return outputs

    def backward(self, signals: list[Floats], direction: Floats) -> list[tuple[Floats, Floats]]:
        """Back-propagate `direction` from the outputs, after `forward`.

        Returns each layer's (deltas, inputs). Their outer product, row by row, is the derivative
        of `direction` . outputs by that layer's matrix.
        """
        scale, offset = _SCALE_AND_OFFSET[self.architecture.activation]
        layers = self.architecture.matrices(self.weights.astype(np.float32))
        factors, deltas = [], direction
        for layer, signal in zip(layers[:0:-1], signals[:0:-1], strict=True):
            factors.append((deltas, signal * scale + offset if offset else signal))
            slope = 1 - np.square(signal[:-1])
            # Broadcasting beats matmul when there is one output.
            back = scale**2 * layer[:, :-1].T
            slope *= back * deltas if len(deltas) == 1 else back @ deltas
            deltas = slope
        return [(deltas, signals[0]), *reversed(factors)]


def signal_buffers(architecture: Architecture, rows: int) -> list[Floats]:
    """Return room for the inputs and each hidden layer, over a row of ones for the biases."""
    return [np.ones((size + 1, rows), np.float32) for size in architecture.sizes[:-1]]


def fill_jacobian(
    architecture: Architecture, factors: list[tuple[Floats, Floats]], jacobian: Floats
) -> None:
    """Write the derivatives of `Perceptron.backward` into a (weights, rows) array."""
    for part, shape, (deltas, inputs) in zip(
        architecture.slices, architecture.shapes, factors, strict=True
    ):
        np.multiply(deltas[:, np.newaxis], inputs, out=jacobian[part].reshape(*shape, -1))
