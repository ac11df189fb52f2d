"""Batch Levenberg-Marquardt training with early stopping."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg.lapack import dposv

from skysieve.arrays import Floats
from skysieve.network.losses import Loss
from skysieve.network.perceptron import Architecture, Perceptron, fill_jacobian, signal_buffers

_BLOCK_ROWS = 2048
_LEAST_CURVATURE_ROWS_PER_WEIGHT = 4
_FIRST_DAMPING, _LEAST_DAMPING, _MOST_DAMPING = 1e-2, 1e-7, 1e6
_DAMPING_FALL, _DAMPING_RISE = 3.0, 4.0


@dataclass(frozen=True)
class Examples:
    inputs: Floats
    """Standardised and finite, shaped (rows, features)."""
    targets: Floats
    row_weights: Floats | None = None

    def __len__(self) -> int:
        return len(self.targets)


@dataclass(frozen=True)
class Schedule:
    max_epochs: int = 100
    patience: int = 6
    """Stop after this many epochs without a new best validation loss."""
    weight_decay: float = 0.0
    """Adds this, times the sum of squared weights, to the mean loss."""
    curvature_blocks: int = 2
    """Each epoch estimates J'J from this many blocks of up to 2,048 rows, taken in turn.

    The gradient and the loss always use every row, so the optimum is unchanged.
    """


@dataclass(frozen=True)
class Fit:
    network: Perceptron
    """As it stood after the best validation epoch, or the last epoch without validation."""
    epoch: int
    """The index of that epoch in the two histories, which start before the first step."""
    training_losses: list[float]
    validation_losses: list[float]


class _Batch:
    """Examples dealt into blocks, each holding the signals of the latest forward pass."""

    def __init__(self, architecture: Architecture, examples: Examples, loss: Loss) -> None:
        self.architecture, self.loss = architecture, loss
        weights = np.ones(len(examples)) if examples.row_weights is None else examples.row_weights
        shares = weights / weights.sum()
        count = -(-len(examples) // _BLOCK_ROWS)
        # Dealing rows in turn makes each block a fair sample, even of a sorted table.
        picks = [slice(start, None, count) for start in range(count)]
        self.targets = [examples.targets[rows].astype(np.float32) for rows in picks]
        self.shares = [shares[rows].astype(np.float32) for rows in picks]
        self.signals = [signal_buffers(architecture, len(block)) for block in self.targets]
        for signals, rows in zip(self.signals, picks, strict=True):
            signals[0][:-1] = examples.inputs[rows].T
        self.outputs: list[Floats] = []

    def mean_loss(self, network: Perceptron) -> float:
        self.outputs = [network.forward(signals) for signals in self.signals]
        losses = map(self.loss.values, self.outputs, self.targets)
        return sum(
            float(np.sum(block * share, dtype=np.float64))
            for block, share in zip(losses, self.shares, strict=True)
        )

    def normal_equations(self, network: Perceptron, sampled: set[int]) -> tuple[Floats, Floats]:
        """Return the curvature and gradient at `network`, which `mean_loss` saw last."""
        size = self.architecture.weight_count
        curvature, gradient = np.zeros((size, size), np.float32), np.zeros(size)
        room = np.empty(size * len(self.targets[0]), np.float32)
        for block, signals in enumerate(self.signals):
            direction, residual = self.loss.linearise(self.outputs[block], self.targets[block])
            root_share = np.sqrt(self.shares[block])
            factors = network.backward(signals, direction * root_share)
            residual = residual * root_share
            for layer, (deltas, inputs) in zip(
                self.architecture.matrices(gradient), factors, strict=True
            ):
                layer += (deltas * residual) @ inputs.T
            if block in sampled:
                jacobian = room[: size * len(residual)].reshape(size, -1)
                fill_jacobian(self.architecture, factors, jacobian)
                curvature += jacobian @ jacobian.T
        return curvature * np.float64(len(self.signals) / len(sampled)), gradient


def _epochs(
    network: Perceptron, batch: _Batch, schedule: Schedule
) -> Iterator[tuple[Perceptron, float]]:
    """Yield the network and its loss after each step, until no step lowers the loss."""

    def penalty(weights: Floats) -> float:
        return schedule.weight_decay * float(weights @ weights)

    size, blocks = network.architecture.weight_count, len(batch.signals)
    enough = -(-_LEAST_CURVATURE_ROWS_PER_WEIGHT * size // len(batch.targets[0]))
    per_epoch = max(schedule.curvature_blocks, enough)
    loss, damping = batch.mean_loss(network), _FIRST_DAMPING
    yield network, loss
    for epoch in range(schedule.max_epochs):
        sampled = {(epoch * per_epoch + block) % blocks for block in range(per_epoch)}
        curvature, gradient = batch.normal_equations(network, sampled)
        gradient += 2 * schedule.weight_decay * network.weights
        diagonal = curvature.diagonal() + 2 * schedule.weight_decay
        while True:
            np.fill_diagonal(curvature, diagonal + damping)
            # Cholesky takes under half of LU's time. Where rounding defeats it, damping rises.
            _, step, is_indefinite = dposv(curvature.T, gradient, lower=True)
            if not is_indefinite:
                trial = replace(network, weights=network.weights - step)
                trial_loss = batch.mean_loss(trial)
                if trial_loss + penalty(trial.weights) < loss + penalty(network.weights):
                    break
            damping *= _DAMPING_RISE
            if damping > _MOST_DAMPING:
                return
        network, loss = trial, trial_loss
        damping = max(damping / _DAMPING_FALL, _LEAST_DAMPING)
        yield network, loss


def train(
    start: Perceptron,
    loss: Loss,
    training: Examples,
    validation: Examples | None,
    schedule: Schedule,
) -> Fit:
    """Minimise the mean loss over `training`, from the weights of `start`."""
    batch = _Batch(start.architecture, training, loss)
    held_out = None if validation is None else _Batch(start.architecture, validation, loss)
    training_losses: list[float] = []
    validation_losses: list[float] = []
    best, best_epoch = start, 0
    for epoch, (network, value) in enumerate(_epochs(start, batch, schedule)):
        training_losses.append(value)
        if held_out is not None:
            validation_losses.append(held_out.mean_loss(network))
        if held_out is None or epoch == 0 or validation_losses[-1] < validation_losses[best_epoch]:
            best, best_epoch = network, epoch
        elif epoch - best_epoch >= schedule.patience:
            break
    return Fit(best, best_epoch, training_losses, validation_losses)
