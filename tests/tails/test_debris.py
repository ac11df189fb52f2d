"""The search for debris with motions, on simulated Gaia fields whose truth is known."""

from functools import cache

import numpy as np
import pytest

from skysieve.api import find_tails
from skysieve.config.tails import Cluster
from skysieve.simulate.stars.gaia.cluster_field import cluster_field
from skysieve.simulate.stars.gaia.observing import TRUTH_COLUMNS
from skysieve.sky.projection import separation_deg
from skysieve.tails.debris import prediction
from skysieve.tails.orbit import sky_orbit

NAME, STARS = "NGC 5466", 200
KNOWN = Cluster.model_validate(NAME)


@pytest.fixture(autouse=True)
def _fewer_sprays(monkeypatch):
    monkeypatch.setattr(prediction, "_SPRAYS", 6)


@cache
def field(stars=STARS, turn_deg=0.0):
    return cluster_field(NAME, 31, stars, radius_deg=4, density=0.4, turn_deg=turn_deg)


@cache
def search(stars=STARS, turn_deg=0.0, without=(), tiles=1):
    cluster = KNOWN.model_dump() | dict.fromkeys(without)
    catalog = field(stars, turn_deg).drop(columns=list(TRUTH_COLUMNS))
    return find_tails(catalog, cluster, tiles=tiles, members={"min_probability": 0.05})


def beyond(answer, stars):
    """Return the listed stars that are not the cluster's, with their truth."""
    members = answer.members.to_pandas()[["id", "membership", "component", "phi1"]]
    members = members[members["component"] != "cluster"].rename(columns={"component": "given"})
    return members.merge(stars, left_on="id", right_on="source_id").query(
        "component not in ('cluster', 'envelope')"
    )


def f1(answer, stars):
    chosen = beyond(answer, stars).query("membership > 0.5")
    return 2 * np.sum(chosen["component"] == "debris") / (len(chosen) + STARS)


def test_debris_is_found_counted_and_given_honest_chances():
    answer = search()
    debris, listed = answer.summary["debris"], beyond(answer, field())
    assert debris["significance"] > 10
    truth = field().query("component == 'debris'")
    distance = separation_deg(KNOWN.ra, KNOWN.dec, truth["ra"], truth["dec"])
    assert debris["stars"] == pytest.approx(np.sum(distance > debris["beyond_deg"]), rel=0.25)
    assert f1(answer, field()) > 0.7
    for part in (listed.query("membership < 0.7"), listed.query("membership >= 0.7")):
        chances = part["membership"]
        noise = np.sqrt(np.sum(chances * (1 - chances)))
        assert abs(np.sum(part["component"] == "debris") - chances.sum()) < 3 * noise


def test_tails_have_their_true_sides_and_motions():
    answer = search()
    sure = beyond(answer, field()).query("membership > 0.5 and component == 'debris'")
    sides = {tail["name"]: tail["side"] for tail in answer.summary["tails"]}
    assert sorted(sides.values()) == ["leading", "trailing"]
    # The simulator's debris is hot, so some of it crosses to the other side.
    for name, side in sides.items():
        own = sure[sure["given"] == name]
        assert own["side"].mode()[0] == side
        assert ((own["phi1"] > 0) == (side == "leading")).all()
    track = answer.track.to_pandas().sort_values("phi1")
    for name in ("pmra", "pmdec"):
        misses = np.interp(sure["phi1"], track["phi1"], track[name]) - sure[f"true_{name}"]
        assert np.abs(misses).median() < 0.08
    fitted = np.interp(sure["phi1"], track["phi1"], track["distance_modulus_offset"])
    assert np.std(fitted - sure["true_modulus"]) < 0.7 * np.std(sure["true_modulus"])


def test_a_field_without_debris_gives_a_limit_that_real_debris_exceeds():
    summary = search(0).summary
    assert (summary["debris"], summary["tails"]) == (None, [])
    assert 5 < summary["detection_limit"]["stars"] < STARS / 2
    assert set(search(0).members["component"]) == {"cluster"}


def test_tails_turned_off_the_predicted_track_are_followed():
    answer, straight = search(turn_deg=20.0), search()
    assert f1(answer, field(turn_deg=20.0)) > 0.85 * f1(straight, field())
    for turned in answer.summary["tails"]:
        (own,) = (each for each in straight.summary["tails"] if each["side"] == turned["side"])
        change = abs(turned["position_angle_deg"] - own["position_angle_deg"])
        assert change == pytest.approx(20, abs=5)
    assert len(answer.summary["tails"]) == 2


@pytest.mark.parametrize(
    ("unknown", "said"), [("distance_kpc", "is blind"), ("radial_velocity_kms", "averages over")]
)
def test_debris_is_found_without_a_whole_orbit_and_the_notes_say_how(unknown, said):
    answer = search(without=(unknown,))
    assert f1(answer, field()) > 0.85 * f1(search(), field())
    assert any(said in note for note in answer.summary["notes"])


def test_regions_change_no_membership():
    whole, split = (
        each.members.to_pandas().set_index("id") for each in (search(), search(tiles=4))
    )
    np.testing.assert_allclose(split["membership"][whole.index], whole["membership"], atol=1e-3)


def test_palomar_5_leads_to_the_south_west():
    """Odenkirchen et al. (2003), who also find the Galactic centre to its south-east."""
    orbit = sky_orbit(Cluster.model_validate("Pal 5"), 10)
    assert (orbit.side_toward(230), orbit.side_toward(50)) == ("leading", "trailing")
    assert orbit.side_toward(140) is None
    assert 110 < orbit.centre_angle_deg < 160
