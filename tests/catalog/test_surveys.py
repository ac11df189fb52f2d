"""Each survey's own export, under its own names, with values whose right reading is known."""

import numpy as np
import pytest
from pydantic import ValidationError

from skysieve.catalog.galaxies import Galaxies, GalaxyCatalog, read_galaxies
from skysieve.config.catalog import PhotometrySettings
from skysieve.errors import InputError
from tests.catalog.samples import (
    galaxies_in,
    in_each_band,
    mags_of,
    removed,
    save,
    sources,
    star_mags,
    stars_in,
)

PLACE = {name: sources()[name] for name in ("ra", "dec")}
MAGS = mags_of(sources()).astype(float)
GRI = MAGS[:, 1:4]
DECAM = np.array([0.3237, 0.2176, 0.1595])
EBV = {"ebv": [0.1] * 12}


def named(name, values=GRI, bands="gri"):
    return {
        name.format(band): column.tolist() for band, column in zip(bands, values.T, strict=True)
    }


def in_capitals(columns):
    return {name.upper(): values for name, values in columns.items()}


def fluxes(zero_point, mags=GRI):
    return 10 ** (0.4 * (zero_point - mags))


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-5)


# The first six rows are stars, and the first of them is brighter than SDSS's limit.
BRIGHT = GRI - np.eye(12, 1) * (GRI[0, 1] - 12)
CLASSES = [0, 1] * 3 + [2, 3, -9] * 2
EXTENDED = [0] * 6 + [1] * 6
KRON = BRIGHT - np.array([[-0.05]] * 6 + [[0.3]] * 6)
EXPORTS = {
    "Pan-STARRS 1": [
        named("{}MeanPSFMag", BRIGHT) | named("{}MeanKronMag", KRON),
        named("{}mag", BRIGHT) | named("{}Kmag", KRON),
    ],
    "DELVE": [
        named("mag_psf_{}", BRIGHT) | dict.fromkeys(named("extended_class_{}"), CLASSES),
        named("wavg_mag_psf_{}", BRIGHT) | {"extended_class_g": CLASSES},
    ],
    "DES": [
        named("wavg_mag_psf_{}", BRIGHT) | {"extended_class_coadd": CLASSES},
        in_capitals(named("sof_psf_mag_corrected_{}", BRIGHT) | {"ext_sof": CLASSES}),
    ],
    "the Legacy Surveys": [
        named("flux_{}", fluxes(22.5, BRIGHT))
        | in_each_band("flux_ivar_{}", 9, bands="gri")
        | {"flux_w1": [5] * 12, "type": ["PSF"] * 6 + ["REX", "DUP", "SER"] * 2}
    ],
    "HSC": [named("{}_psfflux_mag", BRIGHT) | {"i_extendedness_value": EXTENDED}],
    "Rubin": [named("{}_psfFlux", fluxes(31.4, BRIGHT)) | {"refExtendedness": EXTENDED}],
}


@pytest.mark.parametrize(
    ("title", "columns"), [(title, each) for title, forms in EXPORTS.items() for each in forms]
)
@pytest.mark.parametrize("gap", ["_", " "])
def test_each_survey_gives_its_stars_however_bright(tmp_path, title, columns, gap):
    columns = {name.replace("_", gap): values for name, values in columns.items()}
    stars, summary = stars_in(save(tmp_path, PLACE | columns))
    assert summary["bands"] == ["g", "r", "i"]
    assert_close(star_mags(stars, "gri"), BRIGHT[:6])
    assert summary["notes"][0] == f"The photometry is read as that of {title}."


@pytest.mark.parametrize("name", ["psfMag_{}", "{}"])
def test_sdss_keeps_its_bright_limit(tmp_path, name):
    path = save(tmp_path, PLACE | named(name, BRIGHT))
    assert removed(stars_in(path)[1]) == {"r is outside 14 to 22": 1}
    assert stars_in(path, survey="DES")[1]["stars"] == 12


def test_a_deep_survey_keeps_its_faint_stars(tmp_path):
    assert stars_in(save(tmp_path, PLACE | named("{}_psfflux_mag", GRI + 5)))[1]["stars"] == 12
    # Counts that rise to 25, and then fall off as the survey loses its stars.
    rng = np.random.default_rng(0)
    r = np.concatenate([25 - rng.exponential(1.5, 4000), 25 + rng.exponential(0.2, 400)]).clip(9)
    columns = sources(len(r), "{}_psfflux_mag") | {"r_psfflux_mag": r}
    stars, summary = stars_in(save(tmp_path, columns))
    assert summary["magnitude_range"][1] == pytest.approx(24.5, abs=0.25)
    assert len(stars) == (r <= summary["magnitude_range"][1]).sum()


@pytest.mark.parametrize(
    ("columns", "good", "bad"),
    [
        (named("{}MeanPSFMag"), {"nDetections": 3}, {"nDetections": 2}),
        (named("wavg_mag_psf_{}"), {"flags_r": 3}, {"flags_r": 4}),
        (named("wavg_mag_psf_{}"), {"imaflags_iso_r": 0}, {"imaflags_iso_r": 1}),
        (named("mag_{}") | {"ls_id": range(12)}, {"maskbits": 2**13}, {"maskbits": 2}),
        (named("{}_psfFlux", fluxes(31.4)), {"r_psfFlux_flag": False}, {"r_psfFlux_flag": True}),
        (named("{}_m", bands="jhk"), {"ph_qual": "ABC"}, {"ph_qual": "AAU"}),
        (named("psfMag_{}") | {"flags_r": [2**28] * 12}, {"clean": 1}, {"clean": 0}),
    ],
)
def test_quality_cuts_are_the_surveys_and_wait_to_be_asked(tmp_path, columns, good, bad):
    flags = {name: [good[name]] * 8 + [bad[name]] * 4 for name in good}
    path = save(tmp_path, PLACE | columns | flags)
    assert stars_in(path)[1]["stars"] == 12
    assert stars_in(path, cuts={"clean_only": True})[0]["ra"].to_pylist() == PLACE["ra"][:8]


@pytest.mark.parametrize(
    ("header", "bands", "columns"),
    [
        ("Bmag Rmag Jmag Hmag Kmag", "J H K", [2, 3, 4]),
        ("j_m h_m ks_m", "J H K", [0, 1, 2]),
        ("w1mpro w2mpro", "W1 W2", [0, 1]),
        ("B V R I", "B V R I", [0, 1, 2, 3]),
        ("Gmag Rmag BPmag RPmag", "BP G RP", [2, 0, 3]),
        ("Gmag rmag imag", "r i", [1, 2]),
        ("Gmag gmag rmag BPmag RPmag", "g r", [1, 2]),
        ("phot_g_mean_mag bp_rp g r", "g r", [2, 3]),
        ("g r J H K", "g r", [0, 1]),
        ("Gmag Rmag", "g r", [0, 1]),
        ("U G R I Z", "u g r i z", [0, 1, 2, 3, 4]),
        ("mag_u_lsst mag_g_lsst", "u g", [0, 1]),
    ],
)
def test_a_band_belongs_to_a_survey(tmp_path, header, bands, columns):
    names = header.split()
    stars, summary = stars_in(save(tmp_path, PLACE | named("{}", MAGS[:, : len(names)], names)))
    assert summary["bands"] == bands.split()
    assert_close(star_mags(stars, bands.split()), MAGS[:, columns])


@pytest.mark.parametrize("gaia", ["Gmag", "phot_g_mean_mag"])
def test_a_cross_match_gives_whichever_bands_are_asked_for(tmp_path, gaia):
    path = save(tmp_path, PLACE | EBV | named("{}", MAGS, [gaia, "gmag", "rmag", "Jmag", "Kmag"]))
    assert "Gaia and 2MASS magnitudes too" in stars_in(path)[1]["notes"][0]
    assert_close(stars_in(path, survey="gaia")[0]["mag_G"], MAGS[:, 0] - 0.2356)
    bands = ["g", "r", "J", "Ks"]
    stars, _ = stars_in(path, bands=bands)
    assert_close(star_mags(stars, bands), MAGS[:, 1:] - [0.3303, 0.2285, 0.0709, 0.0302])


@pytest.mark.parametrize("name", ["{}", "mag_{}", "WAVG_MAG_PSF_{}"])
def test_the_bands_y_and_irac_1(tmp_path, name):
    bands = ["z", "Y", "IRAC_1"]
    path = save(tmp_path, PLACE | EBV | named(name, bands=bands))
    settings = {"bands": bands, "survey": "des", "extinction_coefficients": {"IRAC_1": 0.2}}
    expected = GRI - [0.1217, 0.1058, 0.02]
    assert_close(galaxies_in(path, **settings).mags["dereddened"], expected)
    assert_close(star_mags(stars_in(path, **settings)[0], bands), expected)
    with pytest.raises(ValidationError, match="'g r' cannot name a band: use up to 24 letters"):
        PhotometrySettings(bands=["g r"])


PSF, AUTO = GRI, GRI - 0.25
DES_DEREDDENED = (
    named("wavg_mag_psf_{}_dered", PSF)
    | named("mag_auto_{}_dered", AUTO)
    | in_each_band("magerr_auto_{}", 0.03, bands="gri")
)
DES_OBSERVED = named("wavg_mag_psf_{}", PSF + DECAM) | named("mag_auto_{}", AUTO + DECAM)


@pytest.mark.parametrize(
    ("others", "roles"),
    [
        ({}, {}),
        (EBV, {}),
        (EBV | DES_OBSERVED, {}),
        (EBV | DES_OBSERVED, {"psf_g": "wavg_mag_psf_g_dered", "auto_g": "mag_auto_g_dered"}),
    ],
)
def test_des_gives_psf_to_stars_and_auto_to_galaxies_dereddened_once(tmp_path, others, roles):
    path = save(tmp_path, PLACE | DES_DEREDDENED | others)
    stars, _ = stars_in(path, roles)
    assert_close(star_mags(stars, "gri"), PSF)
    assert_close(stars["cut_mag"], PSF[:, 1])
    galaxies = galaxies_in(path, roles)
    assert_close(galaxies.mags["dereddened"], AUTO)
    assert_close(galaxies.errors["dereddened"], 0.03)
    assert_close(galaxies.mags.get("auto", AUTO + DECAM), AUTO + DECAM)


@pytest.mark.parametrize("role", ["mag_", "psf_", "model_", "cmodel_", "auto_", "petro_"])
@pytest.mark.parametrize("name", ["dered_{}", "{}0", "my_dereddened_{}", "SOF_CM_MAG_CORRECTED_{}"])
def test_no_role_dereddens_a_column_twice(tmp_path, role, name):
    path = save(tmp_path, PLACE | EBV | named(name))
    roles = {role + band: name.format(band) for band in "gri"}
    assert_close(star_mags(stars_in(path, roles)[0], "gri"), GRI)
    assert_close(galaxies_in(path, roles).mags["dereddened"], GRI)


def test_a_star_without_extinction_is_counted_as_such(tmp_path):
    columns = sources() | {"ebv": [""] * 3 + [0.1] * 9}
    columns["r"][11] = 99
    counts = removed(stars_in(save(tmp_path, columns))[1])
    assert counts == {"no extinction in r": 3, "no r magnitude": 1}


def test_a_colour_is_never_half_dereddened(tmp_path):
    path = save(tmp_path, PLACE | named("{}", bands=["g_dered", "psf_r", "psf_i"]))
    for read in (stars_in, galaxies_in):
        with pytest.raises(InputError, match="`g_dered` is dereddened and `psf_i` is not"):
            read(path, {"psf_g": "g_dered"})


@pytest.mark.parametrize("placeholder", [99, -99, -9999, 0, 37.5])
def test_a_placeholder_less_its_extinction_is_missing(tmp_path, placeholder):
    columns = sources(name="dered_{}")
    columns["dered_u"][:8] = placeholder - np.linspace(0.05, 1.2, 8)
    mags = galaxies_in(save(tmp_path, columns)).mags["dereddened"]
    assert np.isnan(mags).sum(axis=0).tolist() == [8, 0, 0, 0, 0]


def test_a_legacy_sweep_has_five_bands_and_a_galaxy_a_row(tmp_path):
    bands = ["g", "r", "z", "W1", "W2"]
    columns = {"brickid": np.repeat([1, 2, 3], 4), "objid": [0, 1, 2, 3] * 3}
    columns |= named("flux_{}", fluxes(22.5, MAGS), bands)
    columns |= in_each_band("mw_transmission_{}", 10**-0.04, bands=bands)
    galaxies = galaxies_in(save(tmp_path, in_capitals(columns)))
    assert galaxies.bands == tuple(bands)
    assert len(set(galaxies.object_key)) == len(set(galaxies.id.to_pylist())) == 12
    assert_close(galaxies.mags["dereddened"], MAGS - 0.1)


def test_numbers_that_start_again_elsewhere_are_other_galaxies(tmp_path):
    columns = sources() | {"objID": [1, 2, 3, 4] * 3}
    assert len(set(galaxies_in(save(tmp_path, columns)).object_key)) == 12
    columns |= {name: values[:4] * 3 for name, values in PLACE.items()}
    assert len(set(galaxies_in(save(tmp_path, columns)).object_key)) == 4


def test_rubins_aperture_fluxes_and_simulated_magnitudes(tmp_path):
    flux = fluxes(31.4)
    columns = named("{}_gaap1p0Flux", flux) | named("{}_gaap1p0FluxErr", flux / 100)
    galaxies = galaxies_in(save(tmp_path, columns))
    assert_close(galaxies.mags["gaap"], GRI)
    assert_close(galaxies.errors["gaap"], 0.0108574)
    columns = named("mag_{}_lsst") | in_each_band("mag_err_{}_lsst", 0.02, bands="gri")
    assert_close(galaxies_in(save(tmp_path, columns)).errors["plain"], 0.02)


@pytest.mark.parametrize("other", ["specObjID", "camcol", "ls_id", "coord_ra", "raMean"])
def test_another_column_never_sets_the_flux_unit(tmp_path, other):
    path = save(tmp_path, named("flux_{}", fluxes(23.9)) | {other: range(12)})
    with pytest.raises(InputError, match="unit of the fluxes in `flux_g` is not known"):
        galaxies_in(path)


@pytest.mark.parametrize(
    ("name", "zero_point", "settings", "printed"),
    [
        ("flux_{}", 23.9, {"flux_unit": "uJy"}, "uJy (AB zero point 23.9)"),
        ("flux_{}", 25, {"flux_zero_point": 25}, "units of AB 25"),
        ("flux_{}", 0, {"flux_zero_point": 0}, "units of AB 0"),
        ("flux_{}", 22.5, {"survey": "legacy"}, "nanomaggy"),
        ("flux_{} (\u00b5Jy)", 23.9, {"survey": "legacy"}, "uJy"),
        ("psfFlux_{} [mJy]", 16.4, {}, "mJy"),
        ("psfFlux_{}", 22.5, {}, "nanomaggy"),
        ("psfFlux_{} (---)", 22.5, {}, "nanomaggy"),
    ],
)
def test_the_flux_unit_is_always_printed(tmp_path, name, zero_point, settings, printed):
    path = save(tmp_path, PLACE | named(name, fluxes(zero_point)))
    stars, summary = stars_in(path, **settings)
    assert_close(star_mags(stars, "gri"), GRI)
    for notes in (
        summary["notes"],
        GalaxyCatalog([path], {}, PhotometrySettings(**settings)).notes,
    ):
        assert any(f"are in {printed}" in note for note in notes)


def test_an_unknown_stated_unit_is_not_replaced_by_the_surveys(tmp_path):
    with pytest.raises(InputError, match="MJy, is not known"):
        galaxies_in(save(tmp_path, named("psfFlux_{} (MJy)", fluxes(22.5))))


def test_eazys_errors_are_of_the_fluxes(tmp_path):
    bands, flux = ["f450w", "f606w", "irimj"], fluxes(25)
    path = save(tmp_path, named("f_{}", flux, bands) | named("e_{}", flux / 100, bands))
    galaxies = galaxies_in(path, bands=bands, flux_zero_point=25)
    assert_close(galaxies.mags["plain"], GRI)
    assert_close(galaxies.errors["plain"], 0.0108574)


def test_text_among_redshifts_stops_training_only(tmp_path):
    columns = sources() | {"redshift": ["0.25", "unknown"] * 6, "zWarning": ["bad"] * 12}
    path = save(tmp_path, columns)
    galaxies = Galaxies.concatenate(list(read_galaxies([path], for_training=False)))
    assert_close(galaxies.redshift, [0.25, np.nan] * 6)
    with pytest.raises(InputError, match=r"`redshift`.* not a number, such as 'unknown'"):
        galaxies_in(path)
