import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS
from astropy_healpix import HEALPix

from skysieve.errors import InputError
from tests.catalog.samples import (
    BANDS,
    galaxies_in,
    in_each_band,
    mags_of,
    removed,
    save,
    sources,
    star_mags,
    stars_in,
)

MAGS = mags_of(sources())
PLACE = {name: sources()[name] for name in ("ra", "dec")}
SDSS = np.array([4.239, 3.303, 2.285, 1.698, 1.263])
EARLY_SDSS = np.array([5.155, 3.793, 2.751, 2.086, 1.479])


def by_band(name, values, bands=BANDS):
    rows = np.broadcast_to(values, (12, len(bands)))
    return {name.format(band): column.tolist() for band, column in zip(bands, rows.T, strict=True)}


def fluxes(zero_point):
    return 10 ** (0.4 * (zero_point - MAGS.astype(float)))


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("value", [99, 99.999, -99, -9999, 0, "null", "NaN", "", " NA "])
def test_placeholders_are_missing_and_counted(tmp_path, value):
    columns = sources()
    columns["u"][:8] = [value] * 8
    columns["r"][11] = value
    path = save(tmp_path, columns)
    stars, summary = stars_in(path)
    assert stars["mag_u"].null_count == 0
    assert np.isnan(stars["mag_u"]).tolist() == [True] * 8 + [False] * 3
    assert (summary["missing"]["u"], removed(summary)) == (8, {"no r magnitude": 1})
    assert np.isnan(galaxies_in(path).mags["plain"]).sum(axis=0).tolist() == [8, 0, 1, 0, 0]


def test_an_error_of_minus_1000_voids_its_magnitude(tmp_path):
    columns = sources() | in_each_band("err_{}", 0.02) | {"redshift": [-9999] + [0.1] * 11}
    columns["err_g"][4] = -1000
    galaxies = galaxies_in(save(tmp_path, columns))
    for values in (galaxies.mags["plain"], galaxies.errors["plain"]):
        assert np.argwhere(np.isnan(values)).tolist() == [[4, 1]]
    assert np.flatnonzero(np.isnan(galaxies.redshift)).tolist() == [0]


def test_a_galaxy_of_absurd_colour_keeps_its_row(tmp_path):
    columns = sources()
    columns["u"][0] = columns["r"][0] + 16
    assert galaxies_in(save(tmp_path, columns)).id.to_pylist() == columns["objID"]


def test_fluxes_under_magnitude_names_are_refused_until_mapped(tmp_path):
    path = save(tmp_path, PLACE | by_band("{}", fluxes(22.5)))
    with pytest.raises(InputError, match=r"`u`, \d+ of 12 .* such as \d.*flux_u: u"):
        stars_in(path)
    roles = {f"flux_{band}": band for band in BANDS}
    with pytest.raises(InputError, match=r"photometry.flux_unit"):
        stars_in(path, roles)
    assert_close(star_mags(stars_in(path, roles, flux_unit="nanomaggy")[0]), MAGS)
    with pytest.raises(InputError, match="not plausible as a flux"):
        stars_in(path, roles, flux_unit="Jy")


@pytest.mark.parametrize("suffix", ["fits", "parquet"])
def test_nanomaggies_in_vector_columns(tmp_path, suffix):
    vectors = {"F": fluxes(22.5), "W": (100 / fluxes(22.5)) ** 2, "EXTINCTION": 0 * MAGS + 0.1}
    path = tmp_path / f"t.{suffix}"
    if suffix == "fits":
        Table(vectors).write(path)
    else:
        pq.write_table(pa.table({name: rows.tolist() for name, rows in vectors.items()}), path)
    galaxies = galaxies_in(path, {"model_flux": "F", "model_flux_ivar": "W"}, survey="sdss")
    assert_close(galaxies.mags["model"], MAGS)
    assert_close(galaxies.mags["dereddened"], MAGS - 0.1)
    assert_close(galaxies.errors["model"], 0.0108574)


@pytest.mark.parametrize(
    ("columns", "extinction"),
    [
        (by_band("{}MeanPSFMag", MAGS) | {"ebv": [0.1] * 12}, [0.3172, 0.2271, 0.1682]),
        (by_band("WAVG_MAG_PSF_{}", MAGS) | {"EBV_SFD98": [0.1] * 12}, [0.3237, 0.2176, 0.1595]),
        (by_band("{}_psfFlux", fluxes(31.4)) | {"ebv": [0.1] * 12}, [0.3237, 0.2273, 0.1684]),
        (by_band("flux_{}", fluxes(22.5)) | by_band("mw_transmission_{}", 10**-0.2), 0.5),
        (by_band("{}", MAGS) | {"E(B-V)": [0.1] * 12}, 0.1 * SDSS[1:4]),
        (by_band("{}", MAGS) | {"extinction_r": [0.2285] * 12}, 0.1 * SDSS[1:4]),
    ],
    ids=["Pan-STARRS", "DES", "Rubin", "Legacy", "E(B-V)", "one band's extinction"],
)
def test_each_survey_has_its_own_flux_unit_and_extinction(tmp_path, columns, extinction):
    stars, _ = stars_in(save(tmp_path, PLACE | columns), bands=["g", "r", "i"])
    assert_close(star_mags(stars, "gri"), MAGS[:, 1:4] - extinction)


@pytest.mark.parametrize("coefficients", [SDSS, EARLY_SDSS])
@pytest.mark.parametrize("kinds", ["psfMag_", "dered_", "dered_ modelMag_", "dered_ psfMag_"])
def test_magnitudes_are_dereddened_exactly_once(tmp_path, kinds, coefficients):
    columns = PLACE | by_band("extinction_{}", 0.1 * coefficients)
    for kind in kinds.split():
        columns |= by_band(kind + "{}", MAGS + (kind != "dered_") * 0.1 * coefficients)
    path = save(tmp_path, columns)
    stars, _ = stars_in(path)
    assert_close(star_mags(stars), MAGS)
    assert_close(stars["cut_mag"], MAGS[:, 2])
    assert_close(stars["ebv"], 0.1)
    assert_close(galaxies_in(path).mags["dereddened"], MAGS)


def test_mapping_a_band_to_a_dereddened_column_does_not_correct_it_again(tmp_path):
    path = save(tmp_path, sources(name="dered_{}") | in_each_band("extinction_{}", 0.3))
    stars, _ = stars_in(path, {band: f"dered_{band}" for band in BANDS})
    assert_close(star_mags(stars), MAGS)


def test_no_dereddening_is_said_so(tmp_path):
    with_dust = save(tmp_path, sources() | {"ebv": [0.1] * 12}, "dusty.csv")
    for stars, summary in (
        stars_in(save(tmp_path, sources())),
        stars_in(with_dust, deredden=False),
    ):
        assert_close(star_mags(stars), MAGS)
        assert any(note.startswith("No dereddening was applied") for note in summary["notes"])


def test_a_column_that_only_sounds_like_extinction_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"`AZ`.* too large for extinction"):
        stars_in(save(tmp_path, sources() | {"AZ": [35.0] * 12}))


def dust_at(sky):
    return 0.1 + 0.002 * sky.galactic.b.deg


@pytest.mark.parametrize("form", ["healpix", "hemispheres"])
def test_a_local_dust_map(tmp_path, form):
    if form == "healpix":
        pixels = HEALPix(16, "nested", "galactic")
        values = dust_at(pixels.healpix_to_skycoord(np.arange(pixels.npix)))
        meta = {"ORDERING": "NESTED", "COORDSYS": "G"}
        Table({"EBV": values}, meta=meta).write(tmp_path / "dust.fits")
    for sign in (1, -1) if form == "hemispheres" else ():
        wcs = WCS(naxis=2)
        wcs.wcs.ctype, wcs.wcs.crval = ["GLON-ZEA", "GLAT-ZEA"], [0, 90 * sign]
        wcs.wcs.crpix, wcs.wcs.cdelt = [50.5, 50.5], [-1.6, 1.6]
        image = dust_at(wcs.pixel_to_world(*np.indices((100, 100))[::-1]))
        header = wcs.to_header()
        header["LAM_NSGP"] = sign
        fits.writeto(tmp_path / f"dust{sign}.fits", image, header)
    columns = sources()
    columns["ra"][0] = 20.0
    stars, _ = stars_in(save(tmp_path, columns), dust_map=str(tmp_path / "dust*.fits"))
    ebv = dust_at(SkyCoord(columns["ra"], columns["dec"], unit="deg"))
    # Linear interpolation of a smooth map, on pixels of a few degrees.
    np.testing.assert_allclose(star_mags(stars), MAGS - np.outer(ebv, SDSS), atol=1e-3)
