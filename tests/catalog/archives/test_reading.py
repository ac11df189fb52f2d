"""What is downloaded is what the readers need, and they read it rightly."""

import numpy as np
import pyarrow.parquet as pq
import pytest

from tests.catalog.archives.decam_rows import (
    IDS,
    IS_GALAXY,
    IS_STAR,
    LACKS_G,
    TRUE_MAGS,
    decam_rows,
)
from tests.catalog.archives.downloads import download
from tests.catalog.archives.gaia_field import gaia_field
from tests.catalog.archives.tapserver import serving
from tests.catalog.samples import galaxies_in, star_mags, stars_in

DECAM = [("des", "grizy"), ("delve", "griz"), ("legacy", "griz")]


def stored(folder, survey, served, key="tails.catalog"):
    with serving(*served) as server:
        download(server.url, folder, survey, key)
    return folder / "parcel.parquet"


def test_gaias_parcel_gives_every_source_with_its_astrometry(tmp_path):
    field = gaia_field(228.125, -0.625, 0.6, 200).sort_by("source_id")
    stars, _ = stars_in(stored(tmp_path, "gaia", ("gaiadr3.gaia_source", field)))
    assert stars["id"].to_pylist() == field["source_id"].to_pylist()
    names = {f"phot_{band.lower()}_mean_mag": f"mag_{band}" for band in ("G", "BP", "RP")}
    for name in field.column_names[1:]:
        np.testing.assert_allclose(stars[names.get(name, name)], field[name], rtol=1e-6)


@pytest.mark.parametrize(("survey", "bands"), DECAM)
def test_a_decam_parcel_gives_its_stars_dereddened_once(tmp_path, survey, bands):
    parcel = stored(tmp_path, survey, decam_rows(survey))
    stars, summary = stars_in(parcel, cuts={"clean_only": True})
    assert set(summary["mapping"].values()) == set(pq.read_schema(parcel).names)
    assert stars["id"].to_pylist() == IDS[IS_STAR].tolist()
    expected = np.column_stack([TRUE_MAGS[band] for band in bands])
    expected[LACKS_G, 0] = np.nan
    np.testing.assert_allclose(star_mags(stars, bands), expected[IS_STAR], atol=1e-4)


@pytest.mark.parametrize(("survey", "bands"), DECAM)
def test_a_decam_parcel_gives_its_galaxies_dereddened_once(tmp_path, survey, bands):
    galaxies = galaxies_in(stored(tmp_path, survey, decam_rows(survey), "photoz.predict"))
    assert galaxies.id.to_pylist() == IDS[IS_GALAXY].tolist()
    assert galaxies.is_galaxy.all()
    assert set(bands) <= set(map(str.lower, galaxies.bands))
    expected = np.column_stack([TRUE_MAGS[band.lower()] for band in galaxies.bands])
    np.testing.assert_allclose(galaxies.mags["dereddened"], expected[IS_GALAXY], atol=1e-4)
    np.testing.assert_allclose(galaxies.errors["dereddened"], 0.02, atol=0.002)
