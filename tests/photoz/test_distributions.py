import numpy as np
import pytest
from scipy import special, stats

from skysieve.photoz import distributions
from skysieve.photoz.distributions import LEVELS, Calibration
from skysieve.photoz.metrics import distribution_metrics, equal_bins, point_metrics
from skysieve.photoz.paper.training import split_gain


def normal(count, mean=0.5, sigma=0.02):
    return np.tile(stats.norm.ppf(LEVELS, mean, sigma), (count, 1))


def test_mixture_quantiles_sit_at_their_levels():
    rng = np.random.default_rng(0)
    weights = rng.dirichlet(np.ones(12), 3000).T
    centres, widths = rng.normal(0.3, 0.02, (12, 3000)), rng.uniform(0.005, 0.03, (12, 3000))
    found = distributions.mixture_quantiles(*(a.astype("f4") for a in (weights, centres, widths)))
    reached = np.sum(weights * special.expit((found.T[:, np.newaxis] - centres) / widths), axis=1).T
    worst = np.abs(reached - LEVELS).max(axis=1)
    assert np.median(worst) < 0.001
    assert worst.max() < 0.01
    np.testing.assert_allclose(reached[:, 0], LEVELS[0], rtol=0.1)


def test_a_gaussian_has_its_known_mean_interval_and_cde_loss():
    truth = stats.norm.ppf((np.arange(20_000) + 0.5) / 20_000, 0.5, 0.02)
    quantiles = normal(len(truth))
    found = distribution_metrics(quantiles, truth)
    assert found["cde_loss"] == pytest.approx(-1 / (2 * 0.02 * np.sqrt(np.pi)), rel=0.005)
    assert (found["coverage_68"], found["coverage_95"]) == pytest.approx((0.68, 0.95), abs=1e-4)
    assert found["pit_distance"] < 0.003
    np.testing.assert_allclose(distributions.central_mean(quantiles), 0.5, rtol=1e-6)


@pytest.mark.parametrize("true_sigma", [0.012, 0.035])
def test_calibration_repairs_intervals_of_the_wrong_width(true_sigma):
    quantiles = normal(20_000)
    first, second = np.random.default_rng(0).normal(0.5, true_sigma, (2, 20_000))
    assert abs(distribution_metrics(quantiles, second)["coverage_68"] - 0.68) > 0.2
    found = distribution_metrics(Calibration.measure(quantiles, first)(quantiles), second)
    assert (found["coverage_68"], found["coverage_95"]) == pytest.approx((0.68, 0.95), abs=0.012)


def test_probability_below_zero_is_cut_off_and_not_piled_up():
    cut = distributions.keep_positive(normal(1, mean=0.0))
    np.testing.assert_allclose(cut[0, :-3], stats.halfnorm.ppf(LEVELS, 0, 0.02)[:-3], atol=0.002)
    hopeless = distributions.keep_positive(normal(1, mean=-1.0))
    assert (hopeless > 0).all()
    assert (np.diff(hopeless) > 0).all()


def test_point_metrics_of_known_errors():
    z_spec = np.array([0.0, 0.0, 1.0, 1.0, 1.0])
    found = point_metrics(z_spec + np.array([0.01, -0.01, 0.0, 0.08, 0.12]), z_spec)
    assert found["rms"] == pytest.approx(np.sqrt(0.021 / 5))
    assert found["bias"] == pytest.approx(0.04)
    assert found["nmad"] == pytest.approx(1.4826 * 0.02)
    assert found["outlier_fraction"] == 0.2


def test_bins_hold_each_known_value_once_even_with_ties():
    values = np.concatenate([np.ones(700), np.linspace(0, 3, 300), [np.nan]])
    memberships = np.sum([members for _, members in equal_bins(values)], axis=0)
    assert memberships.tolist() == [1] * 1000 + [0]


def test_the_gain_from_splitting_has_a_paired_error():
    errors = np.random.default_rng(0).normal(0, 0.02, 5000)
    found = split_gain(errors, 0.9 * errors, 400, seed=0)
    assert found["gain"] == pytest.approx(0.002, rel=0.03)
    assert found["error"] == pytest.approx(0.002 / np.sqrt(2 * 5000), rel=0.15)
