"""The search and its measurements on small mock fields. The `validation` target has large ones."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom, norm, poisson

from skysieve.config.tails import (
    Cluster,
    InjectionSettings,
    LikelihoodRatioSettings,
    TracingSettings,
)
from skysieve.report.tails import tail_finding
from skysieve.simulate.stars.clusters import even_tail
from skysieve.simulate.validation.mocks import mock_stars, survey
from skysieve.simulate.validation.searches import (
    Scale,
    null_summary,
    recovered_tails,
    recovery_summary,
    search_mock,
    tail_free_fields,
    train_on_a_mock,
)
from skysieve.sky.track import Track
from skysieve.tails.scoring import sum_scores
from skysieve.tails.summary import summarise
from skysieve.tails.tail import Tracing
from skysieve.tails.tracing import trace
from skysieve.tails.tracing.excess import subtract_background, to_sigma
from skysieve.tails.tracing.injection import (
    detection_limit,
    measure_completeness,
    trace_or_set_limit,
)

SCALE = Scale(size_deg=(10, 4.5), field_per_deg2=3000)
EAST = even_tail(Track.arc(80, 4.4, 0.04), per_deg=260, width_deg=0.12)
WEST = even_tail(Track.arc(255, 3.0, 0.0), per_deg=180, width_deg=0.15)


@pytest.fixture(scope="module")
def model():
    return train_on_a_mock(0, SCALE, LikelihoodRatioSettings(networks_per_fold=1))


@pytest.fixture(scope="module")
def recovery(model):
    return recovery_summary(list(recovered_tails(model, range(60), SCALE)))


def mock(tails, seed=0, **options):
    rng = np.random.default_rng(seed)
    return mock_stars(rng, SCALE.size_deg, tails, field_per_deg2=3000, decoy=False, **options)


def test_sigma_matches_poisson_tails():
    seen = np.array([12.0, 16, 20, 24])
    exact = norm.isf(poisson.sf(seen, 6) + poisson.pmf(seen, 6) / 2)
    six = np.full(4, 6.0)
    np.testing.assert_allclose(to_sigma(seen - 6, six, six), exact, atol=0.06)


def test_100_fields_without_tails_give_at_most_two_detections_and_unit_scatter(model):
    summary = null_summary(list(tail_free_fields(model, range(100), SCALE)))
    assert summary["false_detections"] <= 2
    assert summary["scatter"] == pytest.approx(1, abs=0.05)
    assert summary["shot_noise_scatter"] == pytest.approx(1, abs=0.05)


def test_lengths_are_within_ten_percent(recovery):
    assert recovery["found"] >= 0.95 * recovery["tails"]
    assert recovery["lengths_within_10_percent"] >= 0.9
    assert recovery["median_length_error"] < 0.04


@pytest.mark.parametrize(
    "quantity", ["width", "density", "bin_width", "bin_density", "bin_position"]
)
def test_68_percent_intervals_cover(recovery, quantity):
    assert 0.60 <= recovery[f"{quantity}_coverage"] <= 0.76


@pytest.mark.parametrize("kind", ["clump", "gap"])
def test_smooth_tails_show_features_at_the_stated_rate(recovery, kind):
    low, high = binom.interval(0.99, recovery["found"], TracingSettings().feature_false_alarm)
    assert low <= round(recovery[f"false_{kind}_rate"] * recovery["found"]) <= high


def test_a_hole_is_crossed_and_is_no_gap(model):
    stars = mock([EAST])
    stars = stars[(stars.ra < 230.5) | (stars.ra > 231.7)]
    (tail,) = search_mock(stars, model, 0)[0].tails
    assert tail.name == "east"
    assert tail.track.length_deg == pytest.approx(4.4, rel=0.1)
    assert not [each for each in tail.features if each.kind == "gap"]
    hidden = [each for each in tail.bins if 1.8 < each.distance_deg < 2.4]
    assert hidden
    assert all(np.isnan(each.linear_density.value) for each in hidden)
    assert tail.stars.value == pytest.approx(260 * 4.25, abs=3 * tail.stars.error)


def test_a_real_gap_and_a_real_clump_are_found(model):
    def stretch(start, end, per_deg):
        return even_tail(Track(*EAST.track.at(np.linspace(start, end, 20))), per_deg, 0.12)

    parts = [stretch(0, 1.3, 400), stretch(1.9, 4.4, 400), stretch(3.0, 3.3, 700)]
    (tail,) = search_mock(mock(parts), model, 0)[0].tails
    assert [each.kind for each in tail.features] == ["gap", "clump"]
    assert [each.distance_deg for each in tail.features] == pytest.approx([1.6, 3.15], abs=0.2)


def test_a_tail_that_leaves_the_footprint_gets_a_lower_limit(model):
    tails = search_mock(mock([even_tail(Track.arc(80, 9, 0), 260, 0.12), WEST]), model, 0)[0].tails
    assert {tail.name: tail.length_is_lower_limit for tail in tails} == {
        "east": True,
        "west": False,
    }


def test_a_lone_clump_is_not_a_tail(model):
    clump = even_tail(
        Track(np.array([1.2, 1.35]), np.array([0.3, 0.3])), per_deg=600, width_deg=0.07
    )
    for seed in range(3):
        stars = mock([clump], seed)
        masked, _, field = search_mock(stars, model, 0)
        # So strong a clump is often masked as another cluster. The search must not rely on that.
        field = replace(field, overdensities=(), masked=np.zeros_like(field.masked))
        sums = sum_scores(stars, model.score(stars), field)
        tracing, excess = trace(sums, field, masked.response, TracingSettings(), 0)
        assert field.grid.lookup(excess.significance(0.1), np.array([1.27]), np.array([0.3])) > 6
        assert tracing.tails == masked.tails == ()


@pytest.mark.parametrize("centre", [(0.1, 0), (180, 70), (10, 89)])
def test_the_same_field_elsewhere_gives_the_same_measurements(model, centre):
    moved = Cluster(ra=centre[0], dec=centre[1])
    home = search_mock(mock([EAST, WEST]), model, 0)[0].tails
    away = search_mock(mock([EAST, WEST], centre=moved), model, 0, moved)[0].tails
    assert len(home) == 2
    for one, other in zip(home, away, strict=True):
        assert other.position_angle_deg == pytest.approx(one.position_angle_deg, abs=0.5)
        assert abs(other.track.length_deg - one.track.length_deg) <= max(one.length_errors_deg)
        for name in ("width_deg", "linear_density"):
            first, second = getattr(one, name), getattr(other, name)
            assert second.value == pytest.approx(first.value, abs=first.error)


def test_patchy_dust_is_taken_out_of_the_background(model):
    stars = mock([])
    ebv = 0.1 + 0.1 * np.sin(4 * stars.ra) * np.sin(4 * stars.dec)
    seen = np.random.default_rng(1).random(len(stars)) < np.exp(-2.5 * ebv)
    imprints = []
    for known in (ebv, ebv * np.nan):
        dusty = replace(stars, ebv=known.astype(np.float32))[seen]
        field = survey(dusty, 0)[0]
        excess = subtract_background(sum_scores(dusty, model.score(dusty), field), field, 1.5)
        ra, dec = field.projection.to_sky(*field.grid.centres())
        away = (field.grid.radii_deg() > 1) & (field.usable > 0)
        pattern = (np.sin(4 * ra) * np.sin(4 * dec))[away]
        imprints.append(np.corrcoef(excess.significance(0.15)[away], pattern)[0, 1])
    assert abs(imprints[0]) < 0.05
    assert imprints[1] < -0.4


def test_injected_tails_are_found_at_the_stated_limit_and_not_far_below(model, tmp_path):
    stars = mock_stars(np.random.default_rng(5), (9, 9), field_per_deg2=3000)
    tracing, _, field = search_mock(stars, model, 0)
    sums = sum_scores(stars, model.score(stars), field)
    limit = detection_limit(sums, field, tracing, TracingSettings(), seed=0)
    replace(tracing, limit=limit).save(tmp_path / "tracing.npz")
    tracing = Tracing.load(tmp_path / "tracing.npz")
    densities = tracing.limit.density_per_deg * np.array([0.3, 1])
    settings = InjectionSettings(densities_per_deg=tuple(densities), trials=30)
    faint, at_limit = (
        measure_completeness(sums, field, tracing, step, settings, TracingSettings(), 1).found
        for step in range(2)
    )
    assert faint <= 4
    assert at_limit >= binom.ppf(0.01, 30, 0.9)


def test_a_tail_that_fans_out_is_said_to_vary_and_keeps_its_stars(model):
    def piece(start, end, width_deg):
        return even_tail(Track(*EAST.track.at(np.linspace(start, end, 20))), 400, width_deg)

    tracing, _, field = search_mock(mock([piece(0, 2.2, 0.08), piece(2.2, 4.4, 0.3)]), model, 0)
    (tail,) = tracing.tails
    assert tail.width_varies
    assert tail.stretches[0].width_deg.value == pytest.approx(0.08, rel=0.3)
    assert tail.stretches[-1].width_deg.value == pytest.approx(0.3, rel=0.4)
    assert tail.linear_density.value == pytest.approx(400, abs=2.5 * tail.linear_density.error)
    described = summarise(tracing, field, {})["tails"][0]
    assert re.search(
        r"varies: 0\.0\d ± .* from the cluster, and 0\.[23]\d ±", tail_finding(described)
    )
    (even,) = search_mock(mock([piece(0, 4.4, 0.12)]), model, 0)[0].tails
    assert not even.width_varies


def test_a_field_with_no_room_for_tails_is_not_searched(model):
    stars = mock_stars(np.random.default_rng(0), (0.8, 0.8), decoy=False)
    wide, _, field = search_mock(stars, model, 0)
    sums = sum_scores(stars, model.score(stars), field)
    tracing, _ = trace_or_set_limit(sums, field, wide.response, TracingSettings(), 0)
    assert (tracing.searched, tracing.tails, tracing.limit) == (False, (), None)
