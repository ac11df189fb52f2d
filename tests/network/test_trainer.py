from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.special import expit

from skysieve.network.ensemble import Ensemble, side_by_side
from skysieve.network.inputs import Scaling
from skysieve.network.losses import CrossEntropy, SigmoidSquaredError, SquaredError
from skysieve.network.perceptron import Architecture, Perceptron, fill_jacobian, signal_buffers
from skysieve.network.trainer import Examples, Schedule, train
from skysieve.storage import BundleFormat


def textbook_outputs(architecture, weights, inputs):
    activation = {"logsig": expit, "tanh": np.tanh}[architecture.activation]
    *hidden, last = architecture.matrices(weights)
    for layer in hidden:
        inputs = activation(inputs @ layer[:, :-1].T + layer[:, -1])
    return (inputs @ last[:, :-1].T + last[:, -1]).T


def noisy_curve(rng, rows):
    inputs = rng.normal(size=(rows, 2))
    return Examples(inputs, np.sin(inputs[:, 0]) + 0.3 * inputs[:, 1] + rng.normal(0, 0.1, rows))


@pytest.mark.parametrize("activation", ["logsig", "tanh"])
@pytest.mark.parametrize("sizes", [(5, 10, 10, 1), (3, 4, 1), (2, 3, 3, 3, 4)])
def test_outputs_and_jacobian_match_the_textbook_and_finite_differences(sizes, activation):
    rng = np.random.default_rng(1)
    architecture = Architecture(sizes, activation)
    network = Perceptron.random(architecture, rng)
    inputs = rng.normal(size=(30, sizes[0]))
    direction = rng.normal(size=(sizes[-1], 30)).astype(np.float32)
    signals = signal_buffers(architecture, 30)
    signals[0][:-1] = inputs.T
    expected = textbook_outputs(architecture, network.weights, inputs)
    np.testing.assert_allclose(network.forward(signals), expected, atol=1e-5)

    jacobian = np.empty((architecture.weight_count, 30), np.float32)
    fill_jacobian(architecture, network.backward(signals, direction), jacobian)
    for row, step in zip(jacobian, 1e-6 * np.eye(architecture.weight_count), strict=True):
        above = textbook_outputs(architecture, network.weights + step, inputs)
        below = textbook_outputs(architecture, network.weights - step, inputs)
        np.testing.assert_allclose(row, (direction * (above - below)).sum(0) / 2e-6, atol=1e-5)


@pytest.mark.parametrize("loss", [SquaredError(), SigmoidSquaredError(), CrossEntropy()])
def test_a_loss_gradient_matches_finite_differences(loss):
    outputs, targets = np.linspace(-6, 6, 20)[np.newaxis], np.arange(20) % 2
    direction, residual = loss.linearise(outputs, targets)
    slope = (loss.values(outputs + 1e-6, targets) - loss.values(outputs - 1e-6, targets)) / 2e-6
    np.testing.assert_allclose(direction[0] * residual, slope, atol=1e-7)


@pytest.mark.parametrize("rows", [400, 9000, 60_000])
@pytest.mark.parametrize("activation", ["logsig", "tanh"])
def test_the_optimum_matches_scipy(activation, rows):
    rng = np.random.default_rng(2)
    examples, decay = noisy_curve(rng, rows), 1e-4
    architecture = Architecture((2, 2, 1), activation)
    start = Perceptron.random(architecture, rng)
    fit = train(start, SquaredError(), examples, None, Schedule(500, weight_decay=decay))

    def residuals(weights):
        errors = textbook_outputs(architecture, weights, examples.inputs)[0] - examples.targets
        return np.concatenate([errors / np.sqrt(rows), np.sqrt(decay) * weights])

    ours = np.sum(residuals(fit.network.weights) ** 2)
    assert ours == pytest.approx(2 * least_squares(residuals, start.weights).cost, rel=1e-4)


def test_early_stopping_keeps_the_best_validation_epoch():
    rng = np.random.default_rng(3)
    training, validation = noisy_curve(rng, 40), noisy_curve(rng, 400)
    start = Perceptron.random(Architecture((2, 12, 12, 1)), rng)
    fit = train(start, SquaredError(), training, validation, Schedule(patience=4))
    assert fit.epoch == np.argmin(fit.validation_losses) == len(fit.validation_losses) - 5
    outputs = textbook_outputs(start.architecture, fit.network.weights, validation.inputs)[0]
    kept = np.mean((outputs - validation.targets) ** 2)
    assert kept == pytest.approx(min(fit.validation_losses), rel=1e-4)


def test_weighted_cross_entropy_recovers_a_known_log_ratio():
    rng = np.random.default_rng(4)
    inputs = np.concatenate([rng.normal(1, 1, 40_000), rng.normal(0, 1, 160_000)])[:, np.newaxis]
    targets = np.repeat([1, 0], [40_000, 160_000])
    examples = Examples(inputs, targets, np.where(targets, 4.0, 1.0))
    start = Perceptron.random(Architecture((1, 3, 1)), rng)
    fit = train(start, CrossEntropy(), examples, None, Schedule(30))
    probe = np.linspace(-1, 2, 7)
    ratio = textbook_outputs(start.architecture, fit.network.weights, probe[:, np.newaxis])[0]
    np.testing.assert_allclose(ratio, probe - 0.5, atol=0.1)


def test_an_ensemble_is_the_same_on_any_thread_count_and_after_saving(tmp_path):
    examples = noisy_curve(np.random.default_rng(5), 5000)
    scaling = Scaling.of(examples.inputs)
    scaled = replace(examples, inputs=scaling(examples.inputs))

    def member(seed):
        start = Perceptron.random(Architecture((2, 8, 1)), np.random.default_rng(seed))
        return train(start, SquaredError(), scaled, None, Schedule(8)).network

    one, two = (Ensemble(scaling, tuple(side_by_side(member, range(3), n))) for n in (1, 2))
    outputs = one.outputs(examples.inputs)
    BundleFormat("ensemble", 1).save(tmp_path / "e.npz", two)
    restored = BundleFormat("ensemble", 1).load(tmp_path / "e.npz", Ensemble)
    np.testing.assert_array_equal(restored.outputs(examples.inputs), outputs)
    # Some BLAS kernels round a row by its place in the block.
    np.testing.assert_allclose(
        one.outputs(examples.inputs[77:200]), outputs[..., 77:200], atol=1e-6
    )
    assert np.std(outputs.mean(axis=0)[0] - examples.targets) < 0.12
