import numpy as np
import pytest
from scipy.stats import multivariate_t

from skysieve.simulate.populations import FIELD, M13, PAL5
from skysieve.simulate.stars.photometry import magnitude_errors

ALL = pytest.mark.parametrize("population", [FIELD, PAL5, M13], ids=["field", "pal5", "m13"])


def r_and_colours(mags):
    return np.c_[mags[:, 2], -np.diff(mags)]


@ALL
@pytest.mark.parametrize("r_range", [(14, 19), (19, 21), (21, 22)])
def test_the_density_integrates_to_the_share_of_drawn_stars(population, r_range):
    rng = np.random.default_rng(0)
    drawn = r_and_colours(population.sample(100_000, rng))
    within = drawn[(drawn[:, 0] >= r_range[0]) & (drawn[:, 0] < r_range[1])]
    # A box around the bluer stars, integrated by importance sampling without `sample`'s help.
    low, high = np.quantile(within, [0.1, 0.55], axis=0)
    low[0], high[0] = r_range

    def in_box(points):
        return ((points > low) & (points < high)).all(axis=1)

    inside = drawn[in_box(drawn)]
    proposal = multivariate_t(inside.mean(axis=0), np.cov(inside.T), df=5, seed=rng)
    points = proposal.rvs(60_000)
    r, ug, gr, ri, iz = points.T
    mags = np.c_[r + gr + ug, r + gr, r, r - ri, r - ri - iz]
    terms = np.exp(population.log_density(mags) - proposal.logpdf(points)) * in_box(points)
    error = np.hypot(terms.std() / np.sqrt(len(terms)), np.sqrt(len(inside)) / len(drawn))
    assert error < 0.05 * terms.mean()
    assert terms.mean() == pytest.approx(len(inside) / len(drawn), abs=4 * error)


@pytest.mark.parametrize("cluster", [PAL5, M13], ids=["pal5", "m13"])
def test_sampler_and_density_agree_everywhere(cluster):
    # The mean of p / (p + q) over q equals that of q / (p + q) over p, if both are normalised.
    rng = np.random.default_rng(1)
    means = []
    for drawn_from, other in ((FIELD, cluster), (cluster, FIELD)):
        mags = drawn_from.sample(100_000, rng)
        own, others = drawn_from.log_density(mags), other.log_density(mags)
        means.append(np.exp(others - np.logaddexp(own, others)).mean())
    assert means[0] == pytest.approx(means[1], abs=0.004)  # Four standard errors.


@ALL
def test_stars_stay_in_range_and_the_density_is_zero_outside_it(population):
    mags = population.sample(2000, np.random.default_rng(2))
    assert mags.shape == (2000, 5)
    assert mags[:, 2].min() >= 14
    assert mags[:, 2].max() <= 22
    assert np.isfinite(population.log_density(mags)).all()
    assert np.isneginf(population.log_density(np.r_[mags + 9, mags - 9])).all()
    assert population.sample(0, np.random.default_rng(2)).shape == (0, 5)


def test_missing_magnitudes_have_no_density():
    with pytest.raises(ValueError, match="finite ugriz"):
        FIELD.log_density(np.array([[np.nan, 20, 20, 20, 20]]))


def test_faint_stars_scatter_by_their_quoted_errors():
    mags = PAL5.only("sequence").between(21.5, 21.6).sample(20_000, np.random.default_rng(3))
    quoted = np.hypot(*magnitude_errors(np.median(mags, axis=0))[1:3])
    low, high = np.quantile(mags[:, 1] - mags[:, 2], [0.16, 0.84])
    assert quoted < (high - low) / 2 < 1.15 * quoted
