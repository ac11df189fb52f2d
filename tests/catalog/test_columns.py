import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from hypothesis import given
from hypothesis import strategies as st

from skysieve.catalog.columns.aliases import known_names, meaning_of
from skysieve.catalog.columns.roles import assign_roles
from skysieve.errors import InputError
from skysieve.surveys import SURVEYS, UGRIZY
from tests.catalog.samples import (
    BANDS,
    as_text,
    galaxies_in,
    in_each_band,
    mags_of,
    save,
    sources,
    star_mags,
    stars_in,
)

REDSHIFTS = np.linspace(0.02, 0.3, 12).round(4).tolist()
BAND_NAMES = ["{}", "mag_{}", "{}mag", "dered_{}", "psfMag_{}", "{}MeanPSFMag", "WAVG_MAG_PSF_{}"]


def renamed(columns, **names):
    return {names.get(name, name): values for name, values in columns.items()}


@pytest.mark.parametrize("bands", sorted({UGRIZY, *(row.bands for row in SURVEYS.values())}))
def test_every_alias_leads_to_its_own_role(bands):
    for name, meaning in known_names(bands):
        assert meaning_of(name, bands).role == meaning.role


@given(
    position=st.sampled_from([("ra", "dec"), ("RAJ2000", "DEJ2000"), ("RA_ICRS", "DE_ICRS")]),
    magnitude=st.sampled_from([("{}", "mag_"), ("{}mag", "mag_"), ("psfMag_{}", "psf_")]),
    error=st.sampled_from(["err_{}", "Err_{}", "{}Err", "e_{}mag"]),
    spell=st.sampled_from([str, str.upper, str.lower, str.title, lambda n: n.replace("_", " ")]),
    noise=st.sets(st.sampled_from(["run", "x_u", "chi_r", "g-r", "u_g", "_r", "photoZ", "flags"])),
    order=st.randoms(),
)
def test_roles_survive_spelling_order_and_other_columns(
    position, magnitude, error, spell, noise, order
):
    expected = dict(zip(("ra", "dec"), map(spell, position), strict=True))
    expected |= {magnitude[1] + band: spell(magnitude[0].format(band)) for band in BANDS}
    expected |= {f"err_{band}": spell(error.format(band)) for band in BANDS}
    names = [*expected.values(), *sorted(noise)]
    order.shuffle(names)
    roles = assign_roles("f", names, {}, UGRIZY, BANDS)
    assert {role: roles[role] for role in roles.candidates} == expected


@pytest.mark.parametrize("name", BAND_NAMES)
def test_band_conventions_give_the_same_stars(tmp_path, name):
    stars, summary = stars_in(save(tmp_path, sources(name=name)))
    np.testing.assert_array_equal(star_mags(stars), mags_of(sources()))
    assert name.format("g") in summary["mapping"].values()


def test_vizier_tells_three_magnitudes_apart_by_case(tmp_path):
    names = {"plain": "{}mag", "psf": "{}pmag", "petrosian": "{}Pmag"}
    parts = {kind: sources(name=name, seed=len(kind)) for kind, name in names.items()}
    columns = parts["plain"] | parts["psf"] | parts["petrosian"] | {"zsp": REDSHIFTS}
    galaxies = galaxies_in(save(tmp_path, columns))
    for kind, name in names.items():
        np.testing.assert_array_equal(galaxies.mags[kind], mags_of(columns, name))
    assert galaxies.redshift.tolist() == REDSHIFTS


def test_equal_candidates_are_never_guessed_between(tmp_path):
    path = save(tmp_path, sources() | {"RAJ2000": [10.0] * 12})
    with pytest.raises(InputError, match=r"`ra` and `RAJ2000`.*columns: \{ra:"):
        stars_in(path)
    assert set(stars_in(path, {"ra": "raj2000"})[0]["ra"].to_pylist()) == {10}
    twice = as_text(sources() | {"again": [19.5] * 12}).replace("again", "g")
    with pytest.raises(InputError, match=r"`g` and `g \(2\)`"):
        stars_in(save(tmp_path, twice))


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"ra": "rra"}, "no column `rra`. Did you mean `ra`"),
        ({"alpha": "ra"}, "`alpha` is not a role"),
        ({"ra": None}, "no columns that are known as RA and Dec"),
    ],
)
def test_mistakes_in_columns_are_named(tmp_path, columns, cause):
    with pytest.raises(InputError, match=cause):
        stars_in(save(tmp_path, sources()), columns)


def test_other_bands_are_read_once_named(tmp_path):
    columns = renamed(sources(), g="F475Wmag", r="V")
    path, bands = save(tmp_path, columns | {"ebv": [0.1] * 12}), ["F475W", "V"]
    with pytest.raises(InputError, match=r"extinction_coefficients: {F475W"):
        stars_in(path, bands=bands)
    stars, summary = stars_in(path, bands=bands, extinction_coefficients={"F475W": 4, "V": 3})
    assert (summary["bands"], summary["reference_band"]) == (bands, "V")
    np.testing.assert_allclose(stars["mag_F475W"], np.array(columns["F475Wmag"]) - 0.4, atol=1e-5)


def test_z_is_a_band_beside_redshift(tmp_path):
    columns = sources() | in_each_band("{}Err", 0.02) | {"redshift": REDSHIFTS}
    galaxies = galaxies_in(save(tmp_path, columns))
    assert galaxies.redshift.tolist() == REDSHIFTS
    np.testing.assert_array_equal(galaxies.mags["plain"], mags_of(columns))
    np.testing.assert_allclose(galaxies.errors["plain"], 0.02)


def test_z_is_the_redshift_beside_dered_z(tmp_path):
    columns = sources(name="dered_{}") | in_each_band("err_{}", 0.02)
    galaxies = galaxies_in(save(tmp_path, columns | {"z": REDSHIFTS, "zErr": [1e-5] * 12}))
    assert galaxies.redshift.tolist() == REDSHIFTS
    np.testing.assert_array_equal(galaxies.mags["dereddened"], mags_of(columns, "dered_{}"))
    np.testing.assert_allclose(galaxies.errors["dereddened"], 0.02)


def test_z_in_the_wrong_role_is_refused(tmp_path):
    path = save(tmp_path, sources())
    with pytest.raises(InputError, match=r"`z`, 12 of 12 .* too large for a redshift"):
        galaxies_in(path, {"redshift": "z"})
    with pytest.raises(InputError, match="both the redshift and mag_z"):
        galaxies_in(path, {"redshift": "z", "mag_z": "z"})
    path = save(tmp_path, sources() | {"z": REDSHIFTS})
    with pytest.raises(InputError, match=r"columns: \{redshift: z\}"):
        galaxies_in(path)
    assert galaxies_in(path, {"redshift": "z"}).bands == tuple("ugri")


def test_pixel_y_is_not_a_band(tmp_path):
    columns = sources() | {"x": [10.5] * 12, "y": [20.5] * 12}
    assert stars_in(save(tmp_path, columns))[1]["bands"] == list(BANDS)


@pytest.mark.parametrize("form", ["galactic", "sexagesimal", "hours", "negative"])
def test_positions_come_back_as_icrs_degrees(tmp_path, form):
    columns = sources()
    sky = SkyCoord(columns.pop("ra"), columns.pop("dec"), unit="deg")
    columns |= {
        "galactic": {"l": sky.galactic.l.deg, "b": sky.galactic.b.deg},
        "sexagesimal": {"ra": sky.ra.to_string("hour", sep=":"), "dec": sky.dec.to_string(sep=" ")},
        "hours": {"ra (hours)": sky.ra.hour, "dec": sky.dec.deg},
        "negative": {"ra": sky.ra.deg - 360, "dec": sky.dec.deg},
    }[form]
    stars, _ = stars_in(save(tmp_path, columns))
    np.testing.assert_allclose([stars["ra"], stars["dec"]], [sky.ra.deg, sky.dec.deg], atol=1e-8)


def test_dec_91_is_refused_with_column_count_and_example(tmp_path):
    columns = sources()
    columns["dec"][3:5] = [91, 95]
    with pytest.raises(InputError, match=r"`dec`, 2 of 12 .*90 deg, such as 91 in data row 4"):
        stars_in(save(tmp_path, columns))


@given(ra=st.floats(0, 360, exclude_max=True), dec=st.floats(-89.9, 89.9))
def test_any_position_survives_each_written_form(tmp_path_factory, ra, dec):
    sky = SkyCoord([ra], [dec], unit="deg")
    forms = (
        {"l": sky.galactic.l.deg, "b": sky.galactic.b.deg},
        {"ra": sky.ra.to_string("hour"), "dec": sky.dec.to_string(sep=":")},
    )
    for form in forms:
        read = galaxies_in(save(tmp_path_factory.getbasetemp(), form | {"g": [20], "r": [19]}))
        assert 0 <= read.ra[0] < 360
        assert sky.separation(SkyCoord(read.ra, read.dec, unit="deg")).arcsec < 1e-4
