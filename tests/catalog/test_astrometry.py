import numpy as np
import pytest
from astropy.table import Table

from skysieve.catalog.stars import Stars, colour_name, read_stars
from skysieve.errors import InputError
from tests.catalog.samples import removed, save, stars_in

PLACE = {"ra": [10.1, 10.2, 10.3], "dec": [-5.1, -5.2, -5.3]}
G = [2.9, 13.0, 22.4]
MOTIONS = {"pmra": [99.5, -2.0, ""], "pmdec": [3.0, -100.0, ""]}
# Each quantity's values, with its names at ESA, at VizieR and in Vasiliev & Baumgardt's tables.
ASTROMETRY = [
    ([99.5, -2.0, 1.0], "pmra", "pmRA", "pmra"),
    ([3.0, -100.0, 0.0], "pmdec", "pmDE", "pmdec"),
    ([7.4, -0.3, 0.1], "parallax", "Plx", "plx"),
    ([0.1, 0.2, 0.3], "pmra_error", "e_pmRA", "pmrae"),
    ([0.4, 0.5, 0.6], "pmdec_error", "e_pmDE", "pmdece"),
    ([0.7, 0.8, 0.9], "parallax_error", "e_Plx", "plxe"),
    ([-0.3, 0.0, 0.6], "pmra_pmdec_corr", "pmRApmDEcor", "pmcorr"),
    ([1.0, 1.4, 9.0], "ruwe", "RUWE", "ruwe"),
    ([99.2, -99.0, 5.0], "radial_velocity", "RV", "vlos"),
    ([1.5, 2.5, 3.5], "radial_velocity_error", "e_RV", "vlos_err"),
]


def read(folder, columns, **settings):
    stars_in(save(folder, columns), **settings)
    return Stars.concatenate(list(read_stars(list(folder.glob("*.region")))))


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("source", range(3))
def test_astrometry_reaches_the_stars_and_none_is_cut(tmp_path, source):
    columns = {names[source]: values for values, *names in ASTROMETRY}
    stars = read(tmp_path, PLACE | columns | {"Gmag": G, "memberprob": [0, 1, 1]})
    assert_close(stars.cut_mag, G)
    assert list(stars.extras) == [name for _, name, *_ in ASTROMETRY]
    for values, name, *_ in ASTROMETRY:
        assert stars.extras[name].dtype == np.float32
        assert_close(stars.extras[name], values)


@pytest.mark.parametrize("name", ["phot_{}_mean_mag", "{}mag", "{}"])
@pytest.mark.parametrize("spell", [str.upper, str.lower])
def test_gaia_bands_are_gaias(tmp_path, name, spell):
    mags = {"BP": [3.3, "", 23.0], "G": G, "RP": [2.4, 12.5, ""]}
    columns = {name.format(spell(band)): values for band, values in mags.items()}
    stars = read(tmp_path, PLACE | columns | {"AG": ["", 0.3, ""], "ebv": [0.1] * 3})
    assert (stars.bands, stars.reference_band) == (("BP", "G", "RP"), "G")
    expected = [[3.3, 2.9, 2.4], [np.nan, 13, 12.5], [23, 22.4, np.nan]]
    assert_close(stars.mags, np.subtract(expected, [0.2902, 0.2356, 0.1750]))


def test_viziers_other_gaia_columns_play_no_part(tmp_path):
    columns = {"Source": [7, 8, 9], "RA_ICRS": PLACE["ra"], "DE_ICRS": PLACE["dec"], "Gmag": G}
    others = {"RAJ2000": 10.0, "DEJ2000": -5.0, "Mode": 0, "FG": 900, "e_FG": 3, "A0": 0.4}
    stars, _ = stars_in(save(tmp_path, columns | {n: [value] * 3 for n, value in others.items()}))
    assert (stars["id"].to_pylist(), stars["ra"].to_pylist()) == ([7, 8, 9], PLACE["ra"])
    assert_close(stars["mag_G"], G)


@pytest.mark.parametrize(
    ("name", "label", "reddening"),
    [("bp_rp", "BP - RP", 0.1152), ("BP-RP", "BP - RP", 0.1152), ("g_rp", "G - RP", 0.0606)],
)
def test_a_colour_is_the_difference_of_the_bands(tmp_path, name, label, reddening):
    stars = read(tmp_path, PLACE | {"g_mag": G, name: [-0.2, "nan", 1.5], "ebv": [0.1] * 3})
    assert colour_name(*stars.bands) == label
    assert_close(stars.mags[:, 0] - stars.mags[:, 1], np.array([-0.2, np.nan, 1.5]) - reddening)
    assert_close(stars.mag("G"), np.array(G) - 0.2356)


def test_a_dereddened_colour_is_not_corrected_again(tmp_path):
    columns = PLACE | {"G": G, "bp_rp_0": [0.5] * 3, "ebv": [0.1] * 3}
    stars_in(save(tmp_path, columns), {"bp_rp": "bp_rp_0"})
    (stars,) = read_stars(list(tmp_path.glob("*.region")))
    assert stars.bands == ("G+bp_rp", "G")
    assert_close(stars.mags[:, 0] - stars.mags[:, 1], 0.5)


@pytest.mark.parametrize(
    ("name", "band"), [("G", "G"), ("mag", "mag"), ("rmag", "r"), ("i_mean_psf_mag", "i")]
)
def test_motions_and_one_magnitude_are_enough(tmp_path, name, band):
    stars = read(tmp_path, PLACE | MOTIONS | {name: [8.0, 13.0, 22.4]})
    assert (stars.bands, len(stars)) == ((band,), 3)
    assert_close(stars.extras["pmra"], [99.5, -2, np.nan])
    assert list(stars.extras) == ["pmra", "pmdec"]


def test_stated_units_are_converted(tmp_path):
    table = Table(PLACE | {"G": G, "pmra": [0.002] * 3, "pmra_error": [0.001] * 3})
    table["pmra"].unit = "arcsec / yr"
    table["parallax (uas)"], table["RV [m/s]"] = 500.0, 7000.0
    table.write(tmp_path / "stars.ecsv")
    stars, summary = stars_in(tmp_path / "stars.ecsv")
    for name, value in {"pmra": 2, "pmra_error": 1, "parallax": 0.5, "radial_velocity": 7}.items():
        assert_close(stars[name], value)
    assert any("`pmra` in arcsec / yr" in note for note in summary["notes"])
    with pytest.raises(InputError, match="is in km/s, which cannot be converted to mas/yr"):
        read(tmp_path, PLACE | {"G": G, "pmra (km/s)": [1] * 3})


def test_placeholders_are_no_motion(tmp_path):
    columns = {"pmra": [0, -9999, 2], "pmdec": [0, 999.99, 3], "parallax": [0, 0, 0.5]}
    columns |= {"pmra_ivar": [0, 4, 25], "parallax_ivar": [0, 0, 100]}
    stars = read(tmp_path, PLACE | columns | {"r": [18.0] * 3})
    expected = {"pmra": 2, "pmdec": 3, "parallax": 0.5, "parallax_error": 0.1}
    for name, value in expected.items():
        assert_close(stars.extras[name], [np.nan, np.nan, value])
    assert_close(stars.extras["pmra_error"], [np.nan, 0.5, 0.2])


def test_a_file_without_astrometry_beside_one_with_it(tmp_path):
    first = save(tmp_path, PLACE | {"G": G}, "a.csv")
    second = save(tmp_path, PLACE | MOTIONS | {"G": [10, 11, 12]}, "b.csv")
    assert_close(stars_in([first, second])[0]["pmdec"], [np.nan] * 3 + [3, -100, np.nan])


def test_ruwe_is_cut_only_on_request(tmp_path):
    path = save(tmp_path, PLACE | {"G": G, "ruwe": [1.39, 1.41, ""]})
    assert removed(stars_in(path, cuts={"clean_only": True})[1]) == {"ruwe is 1.4 or more": 1}


def test_the_gaia_fields_keep_their_stars(real_data, tmp_path):
    for name, stars in (("cones/ngc_5466.txt.gz", None), ("blanco1.csv.gz", 14_785)):
        _, summary = stars_in(real_data / "gaia" / name, output=tmp_path)
        assert summary["stars"] == (stars or summary["sources"])
        assert "memberprob" not in summary["mapping"].values()
