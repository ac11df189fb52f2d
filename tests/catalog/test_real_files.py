import numpy as np
import pandas as pd
import pytest
from astropy.io import fits

from skysieve.errors import InputError
from tests.catalog.samples import galaxies_in, stars_in


@pytest.mark.parametrize(
    ("name", "bands", "column", "faint"),
    [
        ("stars/m13-ugriz.csv", "ugriz", "dered_r", 22),
        ("stars/pal5-core-ugr.csv", "ugr", "dered_r", 22),
        ("stars/pal5-core-ugriz.csv", "ugriz", "r", 22),
        ("stars/pal5-skyserver-export.csv", "ugriz", "r", 22),
        ("stars/pal5-wide-turnoff.csv", "g", "dered_g", 22.5),
        ("formats/skyserver-rectangle.csv", "ugriz", "r", 22),
        ("formats/skyserver-resaved-in-excel.csv", "ugriz", "r", 22),
    ],
)
def test_stars_match_a_plain_selection(real_data, tmp_path, name, bands, column, faint):
    stars, summary = stars_in(real_data / name, output=tmp_path)
    table = pd.read_csv(real_data / name, comment="#")
    is_star = (table.get("type", 6) == 6) & (table.get("class", "STAR") == "STAR")
    expected = table[is_star & table[column].between(summary["magnitude_range"][0], faint)]
    assert summary["bands"] == list(bands)
    np.testing.assert_allclose(stars["ra"], expected["ra"], rtol=1e-13)
    np.testing.assert_allclose(stars["cut_mag"], expected[column], atol=1e-5)


@pytest.mark.parametrize(
    ("name", "kind", "z_band", "redshift", "ids"),
    [
        ("galaxies/main-sample.csv", "dereddened", "dered_z", "z", "objID"),
        ("galaxies/nearby-petrosian.csv", "petrosian", "petroMag_z", "z", "objID"),
        ("galaxies/galaxy-zoo-1.csv", "plain", "mag_z", "redshift", None),
        ("galaxies/with-petroR50.csv", "plain", "z", "redshift", None),
        ("formats/casjobs-z-is-redshift.csv", "model", "modelMag_z", "z", "objID"),
        ("formats/skyserver-resaved-in-excel.csv", "plain", "z", "redshift", None),
    ],
)
def test_galaxies_match_the_file_row_for_row(real_data, name, kind, z_band, redshift, ids):
    galaxies, table = galaxies_in(real_data / name), pd.read_csv(real_data / name)
    assert galaxies.id.to_pylist() == list(table[ids] if ids else table.index)
    np.testing.assert_allclose(galaxies.redshift, table[redshift], rtol=1e-12)
    measured = table[z_band].where(table[z_band] > 0)
    np.testing.assert_allclose(galaxies.mags[kind][:, 4], measured, atol=1e-5)


def test_sdss_flux_vectors_need_no_settings(real_data):
    path = real_data / "galaxies/petrosian-and-model-fluxes.fits"
    galaxies, table = galaxies_in(path), fits.getdata(path, memmap=False)
    expected = 22.5 - 2.5 * np.log10(table["MODELFLUX"][:, 2]) - table["EXTINCTION"][:, 2]
    np.testing.assert_allclose(galaxies.mags["dereddened"][:, 2], expected, atol=1e-5)
    np.testing.assert_array_equal(galaxies.redshift, table["Z"])


def test_a_vizier_table_without_photometry_is_refused_for_that(real_data, tmp_path):
    path = real_data / "formats/vizier.tsv"
    with pytest.raises(InputError, match="has no magnitudes or fluxes"):
        stars_in(path, output=tmp_path)
    clusters = galaxies_in(path, {"mag_V": "Vt", "ra": "RAJ2000", "dec": "DEJ2000"}, bands=["V"])
    pal5 = clusters[np.array(clusters.id.to_pylist()) == "Pal 5"]
    assert len(clusters) == 50
    assert [*pal5.ra, *pal5.dec] == pytest.approx([229.022083, -0.111389], abs=1e-6)
