from dataclasses import replace

import numpy as np
import pytest

from skysieve.config.tails import FilterSettings, LikelihoodRatioSettings
from skysieve.simulate.populations import FIELD, PAL5
from skysieve.simulate.validation.mocks import as_stars, mock_stars, survey
from skysieve.simulate.validation.sensitivity import POPULATIONS, shares_of_limit
from skysieve.tails.candidates import fold_of, select_contrast
from skysieve.tails.likelihood_ratio.training import train_likelihood_ratio
from skysieve.tails.matched_filter.training import train_matched_filter
from skysieve.tails.response import Response
from skysieve.tails.scores import load_model

QUICK = LikelihoodRatioSettings(networks_per_fold=1, epochs=15)


def fresh(population, count, seed=9):
    rng = np.random.default_rng(seed)
    return as_stars(population.sample(count, rng), *rng.uniform(30, 40, (2, count)))


def without_u(stars, rows):
    mags = stars.mags.copy()
    mags[rows, 0] = np.nan
    return replace(stars, mags=mags)


def train(method, contrast, field):
    if method == "matched-filter":
        return train_matched_filter(contrast, "r", FilterSettings(), seed=0)
    return train_likelihood_ratio(contrast, field.projection, "r", QUICK, seed=0)


@pytest.fixture(scope="module")
def surveyed():
    field, sample = survey(mock_stars(np.random.default_rng(0), (2.4, 2.4), decoy=False), 0)
    return select_contrast(sample, field), field, sample


@pytest.fixture(scope="module", params=["likelihood-ratio", "matched-filter"])
def trained(request, surveyed):
    return request.param, train(request.param, *surveyed[:2])


@pytest.mark.parametrize("population", POPULATIONS)
def test_the_networks_reach_85_percent_of_the_limit_and_beat_both_rivals(population):
    runs = [shares_of_limit(population, seed) for seed in (0, 1)]
    share = {method: np.mean([run[method] for run in runs]) for method in runs[0]}
    assert 0.85 <= share["likelihood-ratio"] <= 1
    assert share["likelihood-ratio"] > 1.15 * max(share["matched-filter"], share["paper"])


def test_a_saved_model_scores_the_same(trained, surveyed, tmp_path):
    method, model = trained
    model.save(tmp_path / "model.npz")
    stars = surveyed[2].near
    restored = load_model(method, tmp_path / "model.npz")
    np.testing.assert_array_equal(restored.score(stars).weight, model.score(stars).weight)


def test_a_members_mean_weight_is_recovered_from_the_candidates(trained, surveyed):
    response = Response.measure(trained[1], surveyed[0])
    truth = trained[1].score(fresh(PAL5, 50_000)).weight.mean()
    assert response.mean_weight == pytest.approx(truth, rel=3 * response.relative_error)
    assert response.relative_error < 0.06


def test_probabilities_are_calibrated_for_the_candidate_circle(trained, surveyed):
    members = round(20_000 * surveyed[0].member_odds)
    groups = fresh(PAL5, members), fresh(FIELD, 20_000)
    probability = np.concatenate([trained[1].score(stars).probability for stars in groups])
    is_member = np.arange(len(probability)) < members
    for low, high in ((0, 0.2), (0.7, 0.9), (0.9, 1)):
        rows = (probability >= low) & (probability < high)
        assert is_member[rows].mean() == pytest.approx(probability[rows].mean(), abs=0.07)


def test_no_star_is_scored_by_a_network_that_trained_on_it(surveyed):
    contrast, field, _ = surveyed
    model = train("likelihood-ratio", contrast, field)
    for stars in (contrast.candidates, contrast.field):
        assert model.area.holds(stars, 0).all()

    # Make one fold's candidates very red. Only the other folds' networks may learn of it.
    planted = fold_of(contrast.candidates, 0) == 2
    mags = contrast.candidates.mags.copy()
    mags[planted] = np.array([24.2, 21.9, 20.5, 19.5, 19.0]) + np.random.default_rng(1).normal(
        0, 0.03, (planted.sum(), 5)
    )
    candidates = replace(contrast.candidates, mags=mags)
    model = train("likelihood-ratio", replace(contrast, candidates=candidates), field)
    elsewhere = replace(candidates[planted], dec=candidates.dec[planted] + 30)
    networks = replace(model, correction=None)
    own, others = (np.median(networks.score(x).weight) for x in (candidates[planted], elsewhere))
    assert max(own, np.median(model.score(candidates[planted]).weight)) < 0.2
    assert others > 20 * own


def test_a_missing_band_neither_loses_a_star_nor_marks_it_as_a_member(surveyed):
    contrast, field, _ = surveyed
    # As in a crowded core, u is missing far more often there than in the field.
    contrast = replace(
        contrast,
        candidates=without_u(contrast.candidates, slice(0, None, 3)),
        field=without_u(contrast.field, slice(0, None, 30)),
    )
    model = train("likelihood-ratio", contrast, field)
    members, others = (
        model.score(without_u(fresh(each, 20_000), slice(None))).weight for each in (PAL5, FIELD)
    )
    assert others.mean() == pytest.approx(1, abs=0.15)
    assert members.mean() > 4 * others.mean()


def test_a_rich_clusters_core_is_left_out(surveyed):
    _, field, sample = surveyed
    outskirts = select_contrast(sample, field, max_members=300)
    assert 300 < outskirts.members < 350
    assert (
        field.projection.distance_deg(outskirts.candidates.ra, outskirts.candidates.dec).min()
        > 0.05
    )
