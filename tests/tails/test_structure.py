"""Size, shape and tides. `benchmarks/king_recovery.py` measures the intervals on more seeds."""

import numpy as np
import pytest

from skysieve.api import find_tails
from skysieve.config.tails import Cluster
from skysieve.simulate.stars.clusters import KingCluster
from skysieve.tails.structure.density_map import density_map
from skysieve.tails.structure.galaxy import Orbit, acceleration
from skysieve.tails.structure.measuring import measure_structure, measure_tides
from tests.king_fields import make_field, make_stars
from tests.structure_fields import CASES, Case, PlummerCluster, analyse, true_structure

PAL5 = {"ra": 229.022, "dec": -0.112, "distance_kpc": 21.9, "pmra": -2.73, "pmdec": -2.654}
PAL5 |= {"radial_velocity_kms": -58.6, "mass_msun": 1.3e4}
M3 = {"ra": 205.5484, "dec": 28.3773}


@pytest.mark.parametrize("name", CASES)
def test_every_measurement_agrees_with_the_truth(name):
    results = [CASES[name].measure(seed) for seed in range(3)]
    for key, truth in true_structure(CASES[name].cluster).items():
        beyond_the_cone = "cone" in name and key in ("tidal", "log_concentration")
        for found in (each[key] for each in results):
            assert (found.value is None) == (beyond_the_cone or truth == 0)
            if found.value:
                assert found.value == pytest.approx(truth, abs=3.5 * found.error)
                assert found.error < 0.25 * abs(truth)
            else:
                assert (found.lower_limit or -1) < truth < (found.upper_limit or np.inf)


@pytest.mark.parametrize("angle", [0, 90, 150])
def test_the_long_axis_is_east_of_north_and_holes_do_not_turn_it(angle):
    cluster = PlummerCluster(3, 20_000, 0.3, angle)
    found = Case(cluster, covered=lambda x, y: abs(x - y - 5) > 2).measure(0)
    assert (found["position_angle_deg"].value - angle + 90) % 180 == pytest.approx(90, abs=3)
    assert found["ellipticity"].value == pytest.approx(0.3, abs=0.03)


def test_the_half_number_radius_is_a_limit_where_most_stars_go_unseen():
    cluster = KingCluster(0.6, 23, 40_000)
    truth = true_structure(cluster)["half_number_radius_arcmin"]
    hollow = Case(cluster, covered=lambda x, y: np.hypot(x, y) > 6, size_deg=0.35).measure(0)
    assert hollow["half_number_radius_arcmin"].value is None
    assert hollow["half_number_radius_arcmin"].upper_limit > truth
    inside = Case(KingCluster(3, 60, 8000), covered=lambda x, y: np.hypot(x, y) < 5).measure(0)
    assert inside["half_number_radius_arcmin"].value is None
    assert inside["half_number_radius_arcmin"].lower_limit < 7.4  # The truth.


def test_a_distance_gives_parsecs():
    king = analyse(make_stars(0), make_field())
    assert measure_structure(king)["core_radius_pc"] is None
    structure = measure_structure(king, distance_kpc=20.6265)  # An arcminute is then 6 pc.
    assert structure["tidal_radius_pc"] == pytest.approx(6 * king.result.tidal.value, rel=1e-4)
    for end in ("", "_error"):
        arcmin = structure[f"half_number_radius_arcmin{end}"]
        assert structure[f"half_number_radius_pc{end}"] == pytest.approx(6 * arcmin, rel=1e-4)


def test_the_map_shows_the_true_density_from_the_core_to_the_outskirts():
    x, y = PlummerCluster(2, 30_000).offsets_deg(30_000, np.random.default_rng(0))
    sky = density_map(make_field(), x, y, 0.25)
    radius = 60 * sky.grid.radii_deg()
    truth = 30_000 / (4 * np.pi) / (1 + radius**2 / 4) ** 2
    for inner, outer in ((0, 1), (3, 5), (10, 13)):
        ring = (radius > inner) & (radius < outer)
        assert np.mean(sky.values[ring] / truth[ring]) == pytest.approx(1, abs=0.2)


def test_the_galaxy_has_its_published_speed_and_mass():
    # Bovy (2015): 220 km/s at 8 kpc, and 4.08e11 solar masses within 60 kpc.
    assert -8 * acceleration(np.array([8.0, 0, 0]))[0] == pytest.approx(220**2)
    mass = -(60**2) * acceleration(np.array([60.0, 0, 0]))[0] / 4.30092e-6
    assert mass == pytest.approx(4.08e11, rel=0.002)


@pytest.mark.parametrize(
    ("observed", "mass", "galpy"),
    [
        ((229.022, -0.112, 21.9, -2.73, -2.654, -58.6), 1.3e4, (17.309, 12.716, 59.946)),
        ((205.5484, 28.3773, 10.18, -0.152, -2.67, -147.2), 4e5, (12.000, 4.9818, 145.38)),
        ((283.775, -22.701, 7.52, -3.125, -5.008, 30.3), 3.6e4, (2.3178, 1.2774, 22.906)),
    ],
    ids=["Pal 5", "M3", "NGC 6717"],
)
def test_orbits_and_tides_match_galpy(observed, mass, galpy):
    # galpy 1.12 gave the radius, the last pericentre, and `rtide`, which takes a circular orbit.
    orbit = Orbit.observed(*observed)
    sideways = np.cross(orbit.position, [0, 0, 1]) / np.hypot(*orbit.position[:2])
    circular = Orbit(
        orbit.position, sideways * np.sqrt(-acceleration(orbit.position) @ orbit.position)
    )
    ours = orbit.radius_kpc, orbit.last_pericentre().radius_kpc, circular.jacobi_radius_pc(mass)
    assert ours == pytest.approx(galpy, rel=2e-4)


def test_members_beyond_the_jacobi_radius_are_counted_where_there_is_sky():
    radii = np.array([1, 9, 11, 40.0])
    tides = measure_tides(Cluster(**PAL5), None, make_field(), radii)
    assert tides["jacobi_radius_arcmin"] == pytest.approx(9.8, abs=0.1)
    assert tides["members_beyond_jacobi_radius"] == 2
    assert tides["pericentre_jacobi_radius_pc"] < tides["jacobi_radius_pc"]
    unknown = Cluster(**PAL5 | {"pmra": None, "pmdec": None})
    assert (
        "needs pmra, pmdec in" in measure_tides(unknown, None, make_field(), radii)["jacobi_reason"]
    )
    assert measure_tides(unknown, PAL5, make_field(), radii) == tides
    heavy = measure_tides(Cluster(**PAL5 | {"mass_msun": 1.3e7}), None, make_field(), radii)
    assert heavy["jacobi_radius_pc"] == pytest.approx(10 * tides["jacobi_radius_pc"])
    assert heavy["members_beyond_jacobi_radius"] is None


def summary_of(file, cluster, method="matched-filter"):
    return find_tails(file, cluster, method=method).summary


def test_real_ngc_5466_runs_to_its_cones_edge(real_data):
    summary = summary_of(real_data / "gaia/cones/ngc_5466.txt.gz", "NGC 5466", "likelihood-ratio")
    assert not summary["searched"]
    # Harris (2010) gives core and tidal radii of 1.43 and 15.7 arcmin, and 2.3 for half the light.
    assert summary["king"]["tidal_radius_arcmin"] is None
    assert 8.8 < summary["king"]["tidal_radius_arcmin_lower_limit"] < 15.7
    assert summary["king"]["core_radius_arcmin"] == pytest.approx(1.43, rel=0.15)
    assert summary["structure"]["half_number_radius_arcmin"] == pytest.approx(2.3, rel=0.1)


def test_real_m3_is_crowded_in_gaia_and_hollow_in_sdss(real_data):
    gaia = summary_of(real_data / "gaia/cones/ngc_5272.txt.gz", M3)
    assert gaia["area_deg2"] == pytest.approx(np.pi / 4, rel=0.01)
    assert gaia["king"]["core_radius_arcmin"] == pytest.approx(0.37, abs=0.12)  # Harris (2010).
    sdss = summary_of(real_data / "stars/m3-sdss.csv", M3)
    assert sdss["king"]["core_radius_arcmin"] is None
    assert sdss["structure"]["half_number_radius_arcmin"] is None
    assert gaia["king"]["tidal_radius_arcmin"] is sdss["king"]["tidal_radius_arcmin"] is None


def test_real_ngc_2420_keeps_its_core_despite_mass_segregation(real_data):
    summary = summary_of(real_data / "stars/ngc2420-ugriz.csv", {"ra": 114.602, "dec": 21.575})
    assert 1 < summary["king"]["core_radius_arcmin"] < 3


@pytest.mark.parametrize(("key", "harris_core"), [("ngc_7099", 0.06), ("ngc_6717", 0.08)])
def test_a_real_collapsed_core_is_a_limit(real_data, key, harris_core):
    king = summary_of(real_data / f"gaia/cones/{key}.txt.gz", key, "likelihood-ratio")["king"]
    assert king["core_radius_arcmin"] is None
    assert harris_core < king["core_radius_arcmin_upper_limit"] < 0.5


def test_real_ngc_2419_is_too_far_to_show_its_dispersion(real_data):
    # At 88 kpc, even 10 km/s would be 0.024 mas/yr.
    found = summary_of(real_data / "gaia/cones/ngc_2419.txt.gz", "NGC 2419")["astrometry"]
    assert found["dispersion"] is None
    assert 0.024 < found["dispersion_upper_limit"] < 0.15
