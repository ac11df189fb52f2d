"""What the tails' own stars teach, and how they are then counted."""

from dataclasses import replace

import numpy as np
import pytest

from skysieve.catalog.stars import Stars
from skysieve.config.tails import LikelihoodRatioSettings, TracingSettings
from skysieve.simulate.populations import FIELD, M13, PAL5
from skysieve.simulate.stars.clusters import even_tail
from skysieve.simulate.validation.mocks import as_stars, mock_stars, survey
from skysieve.simulate.validation.teaching import richer_in_faint_stars
from skysieve.sky.track import Track
from skysieve.tails.candidates import fold_of, select_contrast
from skysieve.tails.likelihood_ratio.teaching import teach_with_tails
from skysieve.tails.likelihood_ratio.training import train_likelihood_ratio
from skysieve.tails.response import Response
from skysieve.tails.scores import load_model
from skysieve.tails.scoring import sum_scores
from skysieve.tails.second_pass import measure_again
from skysieve.tails.tail import Tracing
from skysieve.tails.tracing import trace

QUICK = LikelihoodRatioSettings(networks_per_fold=1, epochs=15)


def drawn(population, count, seed):
    rng = np.random.default_rng(seed)
    return as_stars(population.sample(count, rng), *rng.uniform(30, 40, (2, count)))


@pytest.fixture(scope="module")
def trained():
    field, sample = survey(mock_stars(np.random.default_rng(0), (3, 3), decoy=False), 0)
    contrast = select_contrast(sample, field)
    return train_likelihood_ratio(contrast, field.projection, "r", QUICK, 0), contrast


def taught_by(trained, members, others=20_000):
    stars = Stars.concatenate([members, drawn(FIELD, others, 2)])
    return teach_with_tails(*trained, stars, np.full(len(stars), len(members) / len(stars)))


def sensitivity(model, population):
    members, others = (
        model.score(each).weight for each in (drawn(population, 10_000, 3), drawn(FIELD, 60_000, 4))
    )
    return members.mean() / np.sqrt(np.mean(others**2))


def test_tails_unlike_their_cluster_teach_better_weights(trained, tmp_path):
    nearer = PAL5.farther(-0.5)
    taught = taught_by(trained, drawn(nearer, 3000, 1))
    assert sensitivity(taught, nearer) > 1.02 * sensitivity(trained[0], nearer)
    taught.save(tmp_path / "model.npz")
    restored, stars = load_model("likelihood-ratio", tmp_path / "model.npz"), drawn(nearer, 500, 5)
    np.testing.assert_array_equal(restored.score(stars).weight, taught.score(stars).weight)


def test_a_false_tail_gets_no_credit_from_its_own_stars(trained):
    stars = drawn(FIELD, 5000, 6)
    taught = teach_with_tails(*trained, stars, np.full(len(stars), 0.3))
    own, others = (
        taught.score(each).weight.sum() / trained[0].score(each).weight.sum()
        for each in (stars, drawn(FIELD, 50_000, 7))
    )
    assert own == pytest.approx(others, rel=0.04)


def test_no_star_is_scored_by_a_lesson_that_it_gave(trained):
    stars = drawn(PAL5, 4000, 8)
    in_fold = fold_of(stars, 0) == 2
    before, after = (
        teach_with_tails(*trained, stars, np.where(in_fold, chance, 0.5)).score(stars).weight
        for chance in (0.1, 0.9)
    )
    np.testing.assert_allclose(before[in_fold], after[in_fold], rtol=1e-3)
    assert np.abs(after[~in_fold] / before[~in_fold] - 1).max() > 0.05


def test_tails_that_lack_a_band_do_not_make_its_lack_a_sign_of_membership(trained):
    def without_u(stars):
        return replace(stars, mags=stars.mags * np.array([np.nan, 1, 1, 1, 1], "f4"))

    taught, others = taught_by(trained, without_u(drawn(PAL5, 2000, 9))), drawn(FIELD, 5000, 10)
    scores = (model.score(without_u(others)).weight for model in (taught, trained[0]))
    np.testing.assert_array_equal(*scores)


def test_faint_tails_are_counted_in_full_and_their_detection_is_left_alone(tmp_path):
    tails = [even_tail(Track.arc(angle, 2.5, 0), 500, 0.12) for angle in (90, 270)]
    fainter = richer_in_faint_stars(M13, 0.8)
    rng = np.random.default_rng(3)
    stars = mock_stars(rng, (6, 3), tails, M13, 6000, decoy=False, tail_population=fainter)
    field, sample = survey(stars, 0)
    contrast = select_contrast(sample, field)
    model = train_likelihood_ratio(contrast, field.projection, "r", QUICK, 0)
    scores, response = model.score(stars), Response.measure(model, contrast)
    sums, search = sum_scores(stars, scores, field), TracingSettings(particles=3000)
    first, excess = trace(sums, field, response, search, 0)
    second = measure_again(first, model, contrast, field, lambda: [(stars, scores.weight)], excess)

    before, after = (np.mean([t.linear_density.value for t in x.tails]) for x in (first, second))
    assert before < 0.85 * 500
    assert after == pytest.approx(500, rel=0.1)
    for old, new in zip(first.tails, second.tails, strict=True):
        assert (old.significance, old.features) == (new.significance, new.features)
        np.testing.assert_array_equal(old.track.x, new.track.x)

    second.save(tmp_path / "tracing.npz")
    population, others = Tracing.load(tmp_path / "tracing.npz").population, drawn(FIELD, 50_000, 1)
    ratio = population.density_ratio(others, model.score(others).probability)
    assert ratio.mean() == pytest.approx(1, abs=0.12)
