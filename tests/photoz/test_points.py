import numpy as np
import pytest
from scipy import stats

from skysieve.photoz.distributions import LEVELS, central_mean, mixture_quantiles
from skysieve.photoz.estimates import Estimates
from skysieve.photoz.forecast import forecasts_of
from skysieve.photoz.metrics import point_metrics, redshift_bins
from skysieve.photoz.points import is_ambiguous, mode, peak_mean


def two_peaks(far_shares, far=3.0):
    shares = np.array(far_shares, "f4")
    ones = np.ones_like(shares)
    return mixture_quantiles(
        np.stack([1 - shares, shares]),
        np.stack([0.4 * ones, far * ones]),
        0.02 * np.stack([ones, ones]),
    )


def test_the_estimate_keeps_to_the_heavier_peak():
    quantiles = two_peaks([0.001, 0.2, 0.44, 0.56, 0.8])
    for estimate in (peak_mean, mode):
        np.testing.assert_allclose(estimate(quantiles)[[0, 1, 4]], [0.4, 0.4, 3], atol=0.01)
    np.testing.assert_allclose(peak_mean(quantiles)[2:4], [0.4, 3], atol=0.01)


def test_a_faint_far_peak_keeps_its_place():
    np.testing.assert_allclose(two_peaks([0.0015])[0, -2:], [2.99, 3.04], atol=0.06)


def test_rival_peaks_and_a_trough_are_flagged():
    quantiles = two_peaks([0.01, 0.3])
    assert is_ambiguous(quantiles, peak_mean(quantiles)).tolist() == [False, True]
    close = two_peaks([0.4], far=0.65)
    assert is_ambiguous(close, central_mean(close)).all()
    assert not is_ambiguous(close, mode(close)).any()


def test_the_mode_and_odds_of_known_distributions():
    skewed, normal = stats.gamma(6, scale=0.1), stats.norm(1, 0.1)
    quantiles = np.array([skewed.ppf(LEVELS), normal.ppf(LEVELS)], "f4")
    estimates = Estimates(np.float32([0.5, 1]), quantiles, np.zeros(2), np.zeros(2, int))
    np.testing.assert_allclose(estimates.z_mode, [0.5, 1], atol=0.003)
    expected = [skewed.cdf(0.59) - skewed.cdf(0.41), normal.cdf(1.12) - normal.cdf(0.88)]
    np.testing.assert_allclose(estimates.odds, expected, atol=0.005)


def test_a_gaussian_forecasts_its_variance_and_its_tails():
    normal = stats.norm(1, 0.1)
    (found,) = forecasts_of(np.ones(1), normal.ppf([LEVELS]))
    tails = [
        normal.cdf((1 - cut) / (1 + cut)) + normal.sf((1 + cut) / (1 - cut)) for cut in (0.05, 0.15)
    ]
    assert found[0] == pytest.approx(0.01, rel=0.03)
    np.testing.assert_allclose(found[1:], tails, atol=0.003)


def test_odds_are_the_chance_of_being_right(deep, deep_table, read_table):
    estimates = deep.model.estimate(read_table(deep_table))
    right = np.abs(estimates.z_phot - deep_table.redshift) < 0.06 * (1 + estimates.z_phot)
    for rows in np.array_split(np.argsort(estimates.odds), 4):
        assert right[rows].mean() == pytest.approx(estimates.odds[rows].mean(), abs=0.05)


def test_the_errors_of_the_metrics_are_their_scatter_between_samples():
    rng, trials = np.random.default_rng(0), []
    for _ in range(300):
        z_spec, weights = rng.uniform(0, 2, 1500), rng.uniform(0.1, 1, 1500)
        z_phot = z_spec + (1 + z_spec) * 0.03 * rng.standard_normal(1500) * rng.choice(
            [1, 6], 1500, p=[0.9, 0.1]
        )
        trials.append(point_metrics(z_phot, z_spec, weights))
    for name in ("rms", "nmad", "bias", "outlier_fraction", "outlier_fraction_015", "correlation"):
        stated = np.mean([trial[f"{name}_error"] for trial in trials])
        assert np.std([trial[name] for trial in trials]) == pytest.approx(stated, rel=0.15)


def test_a_weight_counts_as_repeated_rows():
    z_spec, z_phot = np.random.default_rng(0).uniform(0, 0.5, (2, 2001))
    weights = np.where(z_phot > z_spec, 3, 1)
    weighted = point_metrics(z_phot, z_spec, weights.astype(float))
    repeated = point_metrics(np.repeat(z_phot, weights), np.repeat(z_spec, weights))
    for name in ("rms", "nmad", "bias", "outlier_fraction_015", "correlation"):
        assert weighted[name] == pytest.approx(repeated[name], rel=0.005)


def test_bins_resolve_high_redshifts(deep_table):
    bins = redshift_bins(deep_table.redshift.to_numpy())
    assert sum(limits["low"] > 2 for limits, _ in bins) >= 4
    assert min(rows.sum() for _, rows in bins) >= 30
    assert (np.sum([rows for _, rows in bins], axis=0) == 1).all()
