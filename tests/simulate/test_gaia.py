"""The Gaia-like simulator, against Astropy, published facts and its own stated truth."""

import astropy.units as u
import numpy as np
import pandas as pd
import pytest
from astropy.coordinates import SkyCoord

from skysieve.catalog.partition import StarCatalog
from skysieve.config.run import parse_config
from skysieve.config.simulation import SimulatedGaia
from skysieve.errors import InputError
from skysieve.simulate.stars.gaia.cluster_field import cluster_field
from skysieve.simulate.stars.gaia.globular import MovingCentre
from skysieve.simulate.stars.gaia.observing import TRUTH_COLUMNS
from skysieve.simulate.stars.gaia.space import TO_GALACTIC, Patch, seen_from_the_sun
from skysieve.simulate.stars.gaia.stream_strip import TrueStream, stream_strip
from skysieve.simulate.stars.gaia.survey import GaiaSurvey
from skysieve.sky.projection import Projection
from skysieve.sky.regions import Regions

PAL5 = {"cluster": "Pal 5", "seed": 2, "radius_deg": 4, "density": 0.1}


@pytest.fixture(scope="module")
def stars():
    return cluster_field(**PAL5, debris_stars=600)


def position_angle(stars, side):
    centre, own = stars.attrs["truth"]["cluster"], stars[stars["side"] == side]
    x, y = Projection(centre["ra"], centre["dec"]).to_plane(own["ra"], own["dec"])
    return np.degrees(np.arctan2(x.mean(), y.mean())) % 360


def test_the_geometry_is_astropys():
    position, velocity = MovingCentre(300, -65, 4, 3, -7, 50).vectors
    mas_yr, kms = u.mas / u.yr, u.km / u.s
    motion = {"pm_ra_cosdec": 3 * mas_yr, "pm_dec": -7 * mas_yr, "radial_velocity": 50 * kms}
    theirs = SkyCoord(300 * u.deg, -65 * u.deg, 4 * u.kpc, **motion).galactic
    assert TO_GALACTIC @ position[:, 0] == pytest.approx(theirs.cartesian.xyz.value, abs=1e-4)
    assert TO_GALACTIC @ velocity[:, 0] == pytest.approx(theirs.velocity.d_xyz.value, abs=0.01)
    seen = seen_from_the_sun(position, velocity).iloc[0].tolist()
    assert seen == pytest.approx([300, -65, 3, -7, 13.0103])


def test_pal_5s_tails_lie_as_the_real_ones_do(stars):
    assert (stars["component"] == "debris").sum() == 600
    assert position_angle(stars, "trailing") == pytest.approx(55, abs=12)
    assert position_angle(stars, "leading") == pytest.approx(228, abs=12)
    modulus = stars.groupby("side")["true_modulus"].median()
    assert modulus["leading"] < modulus["trailing"]


def test_a_turn_moves_the_debris_and_nothing_else(stars):
    turned = cluster_field(**PAL5, debris_stars=200, turn_deg=30)
    for side in ("leading", "trailing"):
        assert position_angle(turned, side) - position_angle(stars, side) == pytest.approx(
            30, abs=3
        )
    without = cluster_field(**PAL5, debris_stars=0)
    for each in (stars, turned):
        assert sorted(each.query("component != 'debris'")["ra"]) == sorted(without["ra"])


def test_debris_is_fainter_than_its_cluster():
    stars = cluster_field("M68", 1, 2000, radius_deg=8, density=0.01)
    absolute = stars["phot_g_mean_mag"] - stars["true_modulus"]
    counted = absolute.between(-1, 4.5)
    giants = (absolute[counted] < 3).groupby(stars["component"]).mean()
    assert giants["debris"] < 0.8 * giants["cluster"]


def test_errors_are_correlated_and_a_little_understated(stars):
    field = stars.query("component != 'cluster'").dropna(subset="pmra")
    ra, dec = ((field[n] - field[f"true_{n}"]) / field[f"{n}_error"] for n in ("pmra", "pmdec"))
    assert 1.05 < ra.std() < 1.25
    assert np.polyfit(field["pmra_pmdec_corr"], ra * dec, 1)[0] == pytest.approx(1.2, abs=0.2)
    offset = field["parallax"] - 10 ** (2 - field["true_modulus"] / 5)
    assert offset.median() == pytest.approx(-0.017, abs=0.012)
    for column in ("pmra", "phot_bp_mean_mag"):
        assert 0.005 < stars[column].isna().mean() < 0.05


def test_the_field_is_as_dense_as_gaias_and_its_red_stars_are_near_and_fast(stars):
    field = stars[stars["component"].isin(["thin disc", "thick disc", "halo", "quasar"])]
    assert len(field) / (0.1 * np.pi * 16) == pytest.approx(5400, rel=0.2)
    colour = field["phot_bp_mean_mag"] - field["phot_rp_mean_mag"]
    red, blue = field[colour > 2], field[colour < 0.8]
    assert red["parallax"].median() > 4 * blue["parallax"].median()
    assert red["pmra"].std() > 2 * blue["pmra"].std()
    # The Galactic centre is to the south-east.
    assert (field["ra"] > 229.02).sum() > 1.1 * (field["ra"] < 229.02).sum()


def test_the_survey_is_read_as_gaia_and_keeps_its_truth_apart(tmp_path):
    settings = SimulatedGaia(simulate="gaia", radius_deg=2, density=0.05, tail_strength=0.1)
    files = tmp_path / "stars.parquet", tmp_path / "components.parquet"
    total = GaiaSurvey(settings, 3).write(*files)
    catalog, components = map(pd.read_parquet, files)
    assert len(catalog) == total
    assert not {*TRUTH_COLUMNS} & {*catalog}
    assert not catalog.attrs
    assert (components["component"] == "debris").sum() == 30
    assert catalog["ra"].equals(GaiaSurvey(settings, 3).stars["ra"])
    assert GaiaSurvey(settings, 3).truth()["galaxy"] != GaiaSurvey(settings, 4).truth()["galaxy"]
    read = StarCatalog.open([files[0]]).partition(Regions.tiles(1), [tmp_path / "region.parquet"])
    assert read["stars"] == total
    assert {"pmra", "parallax", "mag_BP", "mag_G", "mag_RP"} <= {*read["mapping"]}


@pytest.mark.parametrize(
    ("catalog", "message"),
    [
        ({"simulate": "gaya"}, "pal5 or gaia"),
        ({"simulate": "gaia", "orbit_of": "NGC 5646"}, "Did you mean"),
        ({"simulate": "gaia", "orbit_of": "2MASS GC-01"}, "no listed pmdec"),
        ({"simulate": "gaia", "galaxies": 1}, "unknown key"),
    ],
)
def test_bad_settings_are_named(catalog, message):
    with pytest.raises(InputError, match=message):
        parse_config({"name": "bad", "tails": {"catalog": catalog, "cluster": "M92"}})


@pytest.mark.parametrize("patch", [Patch(0, -55, 110, 6, 80), Patch(40, -85, 30, 6, 0)])
def test_a_stream_follows_its_true_track_across_ra_0_and_a_pole(patch):
    stream = TrueStream(stars=2000, gaps=((5, 1, 0.9),), spur=(-3, -9, 1.2, 0.1))
    stars, track = stream_strip(1, patch, stream, density=0.002)
    assert patch.covers(stars).all()
    assert np.ptp(track["ra"]) > 170
    assert stars["component"].isin(["stream", "spur"]).sum() == 2000
    own = stars[stars["component"] == "stream"]
    along, across = patch.coordinates(own["ra"], own["dec"])

    def true(name):
        return np.interp(along, track["along_deg"], track[name])

    assert np.std(across - true("across_deg")) == pytest.approx(0.2, rel=0.06)
    assert own["true_modulus"].to_numpy() == pytest.approx(true("modulus"), abs=1e-3)
    # North turns quickly near a pole, so compare the motion's size. 3 km/s is 0.07 mas/yr.
    speed = np.interp(along, track["along_deg"], np.hypot(track["pmra"], track["pmdec"]))
    assert np.std(np.hypot(own["true_pmra"], own["true_pmdec"]) - speed) < 0.09
    assert np.sum(abs(along - 5) < 0.6) < 0.4 * np.sum(abs(along) < 0.6)
    spur = stars[stars["component"] == "spur"]
    along, across = patch.coordinates(spur["ra"], spur["dec"])
    assert np.mean(across - true("across_deg")) == pytest.approx(0.8, abs=0.1)


def test_given_motions_are_along_and_across_the_strip():
    stream = TrueStream(stars=0, bow_deg=0, motions=((-5, 1), (-8, 2), (-6, 0)))
    track = stream_strip(0, Patch(180, 0, 40, 4), stream, density=0.001)[1]
    marks = track.iloc[[0, len(track) // 2, -1]][["pmra", "pmdec"]]
    np.testing.assert_allclose(marks, stream.motions, atol=1e-9)


def test_a_strip_without_astrometry_has_sdss_photometry_that_follows_the_distance():
    patch = Patch(165, 48, 40, 4)
    stars, _ = stream_strip(2, patch, TrueStream(stars=4000, modulus_per_deg=0.03), 0.01, False)
    assert "pmra" not in stars
    blue = stars.query("component == 'stream' and dered_g - dered_r < 0.3 and dered_r > 17")
    along = patch.coordinates(blue["ra"], blue["dec"])[0]
    assert np.polyfit(along, blue["dered_r"], 1)[0] == pytest.approx(0.03, abs=0.012)
