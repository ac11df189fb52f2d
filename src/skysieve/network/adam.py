"""Minibatch training by Adam, for networks too wide for Levenberg-Marquardt."""

from collections.abc import Iterable

import numpy as np

from skysieve.network.losses import Loss
from skysieve.network.perceptron import Perceptron, signal_buffers
from skysieve.network.trainer import Examples

_PEAK_RATE = 0.01
_WARM_UP_SHARE = 0.05
_GRADIENT_MEMORY, _SQUARE_MEMORY = 0.9, 0.99


def descend(
    start: Perceptron, loss: Loss, batches: Iterable[Examples], steps: int, weight_decay: float
) -> Perceptron:
    """Take a step for each of the first `steps` batches, which are all of one size.

    The rate falls to zero, so the last weights are the best, and no rows are needed to stop on.
    """
    architecture, weights = start.architecture, start.weights.astype(np.float32)
    gradient, mean, square = np.zeros((3, len(weights)), np.float32)
    layers, signals = architecture.matrices(gradient), None
    for step, batch in zip(range(1, steps + 1), batches, strict=False):
        network = Perceptron(architecture, weights)
        signals = signals or signal_buffers(architecture, len(batch))
        signals[0][:-1] = batch.inputs.T
        direction, residual = loss.linearise(network.forward(signals), batch.targets)
        shares = 1 if batch.row_weights is None else batch.row_weights
        factors = network.backward(signals, direction * (residual * shares / len(batch)))
        for layer, (deltas, inputs) in zip(layers, factors, strict=True):
            np.matmul(deltas, inputs.T, out=layer)
        gradient += 2 * weight_decay * weights
        mean += (1 - _GRADIENT_MEMORY) * (gradient - mean)
        square += (1 - _SQUARE_MEMORY) * (np.square(gradient) - square)
        rate = _PEAK_RATE * min(step / (_WARM_UP_SHARE * steps), 1) * (1 - step / (steps + 1))
        weights = weights - rate * mean / (np.sqrt(square / (1 - _SQUARE_MEMORY**step)) + 1e-8)
    return Perceptron(architecture, weights)
