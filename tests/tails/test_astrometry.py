"""Membership from motions and parallaxes, against simulated truth and real Gaia fields."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal

from benchmarks.blanco1 import CENTRE as BLANCO_1
from benchmarks.blanco1 import read_blanco1, score
from benchmarks.cones import read_cone, score_members
from skysieve.api import find_tails
from skysieve.errors import InputError
from skysieve.simulate.validation.moving import MOVING_MOCKS
from skysieve.sky.projection import separation_deg
from skysieve.tails.astrometry.gaussians import GaussianMixture

SMALL = replace(MOVING_MOCKS["halo"], members=300, field_stars=700, radius_deg=0.15)
CENTRE = {"ra": SMALL.ra, "dec": SMALL.dec}
ASTROMETRY = ["pmra", "pmdec", "parallax"]
ERRORS = [*(f"{name}_error" for name in ASTROMETRY), "pmra_pmdec_corr"]


def run(stars, cluster=CENTRE, **settings):
    answer = find_tails(stars, cluster, members={"min_probability": 0.01}, **settings)
    listed = pd.Series(answer.members["membership"], np.asarray(answer.members["id"]))
    return answer, stars["source_id"].map(listed).fillna(0)


def assert_recovers(found, mock, names=ASTROMETRY):
    truth = {"pmra": mock.pmra, "pmdec": mock.pmdec, "parallax": 1 / mock.distance_kpc}
    for name in names:
        assert found[name] == pytest.approx(
            truth[name], abs=3.5 * found[f"{name}_statistical_error"]
        )


def f1(stars, membership):
    likely = membership >= 0.5
    return 2 * (likely & stars["is_member"]).sum() / (likely.sum() + stars["is_member"].sum())


def test_a_mixtures_densities_are_scipys():
    rng = np.random.default_rng(0)
    roots, noise = rng.normal(size=(2, 4, 4)), rng.normal(size=(3, 4, 4))
    covariances, errors = roots @ roots.mT, noise @ noise.mT
    means, values, shares = rng.normal(size=(2, 4)), rng.normal(size=(3, 4)), np.array([0.3, 0.7])
    mixture = GaussianMixture(shares, means.T, covariances.T, np.ones(4))
    ours = mixture.log_densities(values.T, errors.T)
    for star, size in np.ndindex(3, 4):
        part = slice(size + 1)
        each = [
            multivariate_normal(mean[part], (own + errors[star])[part, part]).pdf(
                values[star, part]
            )
            for mean, own in zip(means, covariances, strict=True)
        ]
        expected = np.log(shares @ each) + (size + 1) / 2 * np.log(2 * np.pi)
        assert ours[size, star] == pytest.approx(expected)


def test_a_rich_cluster_gives_its_motion_dispersion_and_understated_errors():
    mock = replace(SMALL, members=2500, dispersion_kms=8, core_error_factor=2)
    stars = mock.draw(0)
    answer, membership = run(stars)
    found = answer.summary["astrometry"]
    assert_recovers(found, mock)
    assert found["pmra_error"] == pytest.approx(np.hypot(found["pmra_statistical_error"], 0.025))
    assert found["dispersion"] == pytest.approx(8 / 4.74 / 12, abs=3 * found["dispersion_error"])
    assert found["error_factor_centre"] == pytest.approx(2, abs=0.25)
    assert found["error_factor_outskirts"] < 1.2
    assert answer.summary["members"] == np.sum(membership >= 0.5)
    assert f1(stars, membership) > 0.98


def test_probabilities_are_calibrated_in_a_field_that_moves_much_as_the_cluster_does():
    # One field's shares scatter by 0.04, and here the middling memberships run about 0.06 high.
    mock = replace(MOVING_MOCKS["crowded"], members=500, field_stars=3000)
    fields = [mock.draw(seed) for seed in range(1, 5)]
    stars = pd.concat(fields, ignore_index=True)
    membership = pd.concat([run(each)[1] for each in fields], ignore_index=True)
    for low, high in ((0.02, 0.3), (0.3, 0.8), (0.8, 1)):
        rows = membership.between(low, high)
        assert rows.sum() > 100
        assert stars["is_member"][rows].mean() == pytest.approx(membership[rows].mean(), abs=0.08)


def test_perspective_is_not_taken_for_dispersion():
    mock = replace(MOVING_MOCKS["nearby"], field_stars=1000)
    stars = mock.draw(2)
    answer, membership = run(stars, {"ra": mock.ra, "dec": mock.dec})
    found = answer.summary["astrometry"]
    assert stars["pmdec"][stars["is_member"]].std() > 10
    assert_recovers(found, mock)
    assert found["dispersion"] == pytest.approx(
        0.3 / 4.74 / 0.05, abs=3 * found["dispersion_error"]
    )
    assert f1(stars, membership) > 0.99


@pytest.mark.parametrize("missing", [ERRORS, ["parallax", "parallax_error"], ["bp_rp"]])
def test_a_file_may_lack_errors_parallaxes_or_colours(missing):
    stars = SMALL.draw(3).drop(columns=missing)
    answer, membership = run(stars)
    found = answer.summary["astrometry"]
    assert_recovers(found, SMALL, [name for name in ASTROMETRY if name in stars])
    assert (found["parallax"] is None) == ("parallax" in missing)
    assert (found["error_factor_centre"] is None) == (missing == ERRORS)
    assert f1(stars, membership) > 0.92


def test_stars_without_astrometry_are_judged_by_photometry_and_position():
    stars = SMALL.draw(4)
    blank = stars.index % 4 == 0
    stars.loc[blank, ASTROMETRY + ERRORS] = np.nan
    answer, membership = run(stars)
    members = answer.members.to_pandas()
    assert set(members["astrometric_ratio"][members["id"].isin(stars["source_id"][blank])]) == {1}
    assert membership[blank].sum() == pytest.approx(stars["is_member"][blank].sum(), rel=0.15)
    assert 0.7 < f1(stars[blank], membership[blank]) < f1(stars[~blank], membership[~blank])


def test_switching_astrometry_off_is_the_same_as_having_none():
    stars = SMALL.draw(5)
    answer, membership = run(stars, astrometry=False)
    assert answer.summary["astrometry"] is None
    np.testing.assert_array_equal(membership, run(stars.drop(columns=ASTROMETRY + ERRORS))[1])


def test_another_method_reports_the_motion_but_judges_no_star_by_it():
    stars = SMALL.draw(5)
    answer, membership = run(stars, method="matched-filter")
    assert_recovers(answer.summary["astrometry"], SMALL)
    assert "astrometric_ratio" not in answer.members.colnames
    assert (membership[np.hypot(stars["pmra"], stars["pmdec"]) > 10] > 0.5).any()


def test_a_wrong_known_motion_is_overruled_and_named():
    answer, _ = run(SMALL.draw(6), CENTRE | {"pmra": 3, "pmdec": 4})
    assert_recovers(answer.summary["astrometry"], SMALL)
    assert "not at the (3, 4)" in answer.summary["notes"][0]


def test_a_dozen_members_need_no_networks():
    mock = replace(MOVING_MOCKS["sparse"], members=12)
    stars = mock.draw(7)
    answer, membership = run(stars, CENTRE | {"pmra": -2.1, "pmdec": -2.9})
    assert answer.model.band_sets == ()
    assert_recovers(answer.summary["astrometry"], mock)
    assert f1(stars, membership) > 0.7


@pytest.mark.parametrize("window", [0, 0.15])
def test_no_cluster_is_found_in_a_field_even_through_a_hole_in_the_dust(window):
    for seed in range(3):
        stars = replace(SMALL, window=window).draw(seed).query("~is_member")
        with pytest.raises(InputError, match="no stars that move together"):
            find_tails(stars, CENTRE)


def test_a_neighbours_outskirts_are_no_cluster():
    with pytest.raises(InputError, match="no stars that move together"):
        find_tails(replace(SMALL, radius_deg=0.3).draw(8), CENTRE | {"dec": SMALL.dec + 0.17})


@pytest.mark.parametrize("key", ["ngc_1904", "palomar_05"])
def test_real_cones_give_the_published_members_and_motion(real_data, key):
    published = pd.read_csv(real_data / "reference" / "clusters.csv", index_col="key").loc[key]
    path = real_data / "gaia" / "cones" / f"{key}.txt.gz"
    answer = find_tails(path, {axis: float(published[axis]) for axis in ("ra", "dec")})
    scores = score_members(answer.members, read_cone(path))
    assert min(scores["kept"], scores["kept_outer"]) >= 0.95
    assert scores["strays"] <= 0.03
    for axis in ("pmra", "pmdec"):
        assert answer.summary["astrometry"][axis] == pytest.approx(published[axis], abs=0.04)


def test_blanco_1_is_found_from_its_position_and_not_beside_it(real_data):
    path, stars = real_data / "gaia" / "blanco1.csv.gz", read_blanco1(real_data)
    scores = score(stars, run(stars, BLANCO_1)[1] >= 0.5)
    assert scores["listed_near_found"] >= 0.97
    assert scores["strays"] < 0.1
    with pytest.raises(InputError, match="No cluster stands out"):
        find_tails(path, BLANCO_1 | {"dec": -28.2})


def test_by_counts_alone_blanco_1_has_its_field_outside_it(real_data):
    stars = read_blanco1(real_data)
    answer, membership = run(stars, BLANCO_1, astrometry=False, method="matched-filter")
    assert answer.summary["field_radius_deg"] > 1.8
    assert answer.summary["tails"] == []
    assert (membership[stars["listed"]] >= 0.5).mean() > 0.5


def test_blanco_1_cut_in_motion_has_its_field_outside_it(real_data):
    stars = read_blanco1(real_data).query("(pmra - 18.7) ** 2 + (pmdec - 2.6) ** 2 < 25")
    answer, membership = run(stars, BLANCO_1, astrometry=False)
    assert answer.summary["field_radius_deg"] > 1.8
    assert (membership[stars["listed"]] >= 0.5).mean() > 0.95


def test_by_counts_alone_m3s_members_reach_past_the_start_of_the_tail_search(real_data):
    path, centre = real_data / "gaia" / "cones" / "ngc_5272.txt.gz", (205.5484, 28.3773)
    cluster = dict(zip(("ra", "dec"), centre, strict=True))
    members = find_tails(path, cluster, astrometry=False, method="matched-filter").members
    assert score_members(members, read_cone(path))["kept"] > 0.97
    assert 60 * separation_deg(*centre, members["ra"].value, members["dec"].value).max() > 20
