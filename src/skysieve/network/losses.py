"""Losses, in the Gauss-Newton form that Levenberg-Marquardt needs."""

from typing import Protocol

import numpy as np

from skysieve.arrays import Floats


class Loss(Protocol):
    """`outputs` are a network's linear outputs, (outputs, rows); `targets` are (rows,)."""

    def values(self, outputs: Floats, targets: Floats) -> Floats:
        """Return each row's loss."""

    def linearise(self, outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
        """Return float32 `direction` (outputs, rows) and `residual` (rows,).

        By the outputs, a row's gradient is residual * direction, and its curvature is taken as
        the outer product of direction with itself.
        """


def sigmoid(values: Floats) -> Floats:
    squashed: Floats = 0.5 + 0.5 * np.tanh(0.5 * values)
    return squashed


def softplus(values: Floats) -> Floats:
    """Return log(1 + exp(values)) without overflow."""
    smooth: Floats = np.maximum(values, 0) + np.log1p(np.exp(-np.abs(values)))
    return smooth


_ROOT_TWO = 2**0.5


class SquaredError:
    """Squared error of a linear output."""

    def values(self, outputs: Floats, targets: Floats) -> Floats:
        errors: Floats = np.square(outputs[0] - targets)
        return errors

    def linearise(self, outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
        return np.full_like(outputs, _ROOT_TWO), _ROOT_TWO * (outputs[0] - targets)


class SigmoidSquaredError:
    """Squared error of a log-sigmoid output."""

    def values(self, outputs: Floats, targets: Floats) -> Floats:
        return SquaredError().values(sigmoid(outputs), targets)

    def linearise(self, outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
        probability = sigmoid(outputs)
        direction, residual = SquaredError().linearise(probability, targets)
        return direction * probability * (1 - probability), residual


class CrossEntropy:
    """Binary cross-entropy. The output is the log odds that the target is 1."""

    def values(self, outputs: Floats, targets: Floats) -> Floats:
        losses: Floats = softplus(outputs[0]) - targets * outputs[0]
        return losses

    def linearise(self, outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
        probability = sigmoid(outputs)
        # The floor keeps the gradient of a confident mistake finite.
        direction = np.sqrt(np.maximum(probability * (1 - probability), 1e-6))
        return direction, (probability[0] - targets) / direction[0]
