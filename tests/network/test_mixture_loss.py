import numpy as np
from scipy import special, stats

from skysieve.network.mixture_loss import MixtureLikelihood

RNG = np.random.default_rng(0)
OUTPUTS, TARGETS = RNG.normal(0, 0.7, (9, 50)), RNG.normal(0, 1, 50)


def test_the_loss_is_the_negative_log_density_of_a_logistic_mixture():
    logits, centres, log_widths = np.split(OUTPUTS, 3)
    densities = stats.logistic.pdf(TARGETS, centres, np.exp(log_widths))
    expected = -np.log(np.sum(special.softmax(logits, axis=0) * densities, axis=0))
    np.testing.assert_allclose(MixtureLikelihood().values(OUTPUTS, TARGETS), expected, atol=1e-5)


def test_the_gradient_matches_finite_differences():
    loss = MixtureLikelihood()
    direction, residual = loss.linearise(OUTPUTS, TARGETS)
    for output, step in enumerate(1e-6 * np.eye(9)[:, :, np.newaxis]):
        slope = (loss.values(OUTPUTS + step, TARGETS) - loss.values(OUTPUTS - step, TARGETS)) / 2e-6
        np.testing.assert_allclose(direction[output] * residual, slope, atol=1e-4)


def test_a_wild_step_gives_a_finite_loss():
    outputs = (1e4 * OUTPUTS).astype(np.float32)
    assert np.isfinite(MixtureLikelihood().values(outputs, TARGETS.astype(np.float32))).all()
