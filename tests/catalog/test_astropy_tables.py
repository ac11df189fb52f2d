"""Units, masks and coordinates as Astropy stores them, and the formats that it brings."""

import h5py
import numpy as np
import pytest
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.table import MaskedColumn, Table

from skysieve.catalog.formats import hdf5
from skysieve.errors import InputError
from tests.catalog.samples import as_text, galaxies_in, mags_of, save, sources, star_mags, stars_in

COLUMNS = sources()
SKY = SkyCoord(COLUMNS["ra"], COLUMNS["dec"], unit="deg")
KINDS = ["ecsv", "fits", "parquet", "hdf5"]


def written(folder, table, kind):
    options = {
        "hdf5": {"path": "t", "serialize_meta": True},
        "parquet": {},
    }.get(kind, {"serialize_method": "data_mask"})
    table.write(folder / f"t.{kind}", overwrite=True, **options)
    return folder / f"t.{kind}"


def assert_same_stars(path, degrees=1e-9):
    stars, _ = stars_in(path)
    for name in ("ra", "dec"):
        np.testing.assert_allclose(stars[name], COLUMNS[name], rtol=0, atol=degrees)
    np.testing.assert_allclose(star_mags(stars), mags_of(COLUMNS), atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_values_under_a_mask_are_missing(tmp_path, kind):
    table, hidden = Table(COLUMNS), np.arange(12) == 2
    table["objID"] = MaskedColumn(table["objID"], mask=hidden)
    table["psfMag"] = MaskedColumn(mags_of(COLUMNS), mask=np.outer(hidden, [0, 1, 0, 0, 0]))
    table["redshift"] = MaskedColumn([0.1] * 12, mask=~hidden)
    path = written(tmp_path, table, kind)
    galaxies = galaxies_in(path)
    np.testing.assert_array_equal(galaxies.id.is_null(), hidden)
    np.testing.assert_array_equal(galaxies.redshift, np.where(hidden, 0.1, np.nan))
    np.testing.assert_array_equal(galaxies.mags["psf"], table["psfMag"].filled(np.nan))
    assert not [name for name in stars_in(path)[0].column_names if "mask" in name]


@pytest.mark.parametrize("kind", KINDS)
def test_units_are_honoured(tmp_path, kind):
    table = Table({"ra": SKY.ra.to("rad").value * units.rad, "dec": SKY.dec.arcsec * units.arcsec})
    for band in "ugriz":
        table[f"flux_{band}"] = (COLUMNS[band] * units.ABmag).to("uJy")
    assert_same_stars(written(tmp_path, table, kind))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("frame", ["icrs", "fk5", "galactic", "fk4"])
def test_a_skycoord_column_gives_the_positions(tmp_path, kind, frame):
    table = Table({band: COLUMNS[band] for band in "ugriz"} | {"where": SKY.transform_to(frame)})
    if frame == "fk4":
        with pytest.raises(InputError, match=r"`where\.ra` is for the frame fk4"):
            stars_in(written(tmp_path, table, kind))
    else:
        # J2000 and ICRS differ by 0.03".
        assert_same_stars(written(tmp_path, table, kind), 1e-5 if frame == "fk5" else 1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_a_skycoord_column_gives_its_proper_motions(tmp_path, kind):
    motion = np.full(12, 0.002) * units.arcsec / units.yr
    moving = SkyCoord(SKY.ra, SKY.dec, pm_ra_cosdec=motion, pm_dec=-2 * motion)
    stars, _ = stars_in(written(tmp_path, Table({"r": COLUMNS["r"], "where": moving}), kind))
    np.testing.assert_allclose([stars["pmra"], stars["pmdec"]], [[2] * 12, [-4] * 12], rtol=1e-6)


@pytest.mark.parametrize("unit", ["rad", "[rad]", "(radians)"])
def test_a_row_of_units_is_honoured(tmp_path, unit):
    text = as_text(COLUMNS | {"ra": SKY.ra.rad, "dec": SKY.dec.rad})
    assert_same_stars(save(tmp_path, text.replace("\n", f"\n,{unit},{unit},,,,,\n", 1)))


@pytest.mark.parametrize(
    ("name", "cell", "degrees"),
    [
        ("ra", "13d12m", 13.2),
        ("ra", "13d12m36s", 13.21),
        ("ra", "13\u00b0 12\u2032 36\u2033", 13.21),
        ("ra", "13.2d", 13.2),
        ("ra", "13h12m", 198),
        ("ra", "13 12.4", 198.1),
        ("ra", "13:12:24", 198.1),
        ("ra (d:m:s)", "13:12:36", 13.21),
        ("ra (deg)", "13:12:36", None),
        ("ra", "13:12:75", None),
    ],
)
def test_sexagesimal_ra_is_in_the_unit_that_it_shows(tmp_path, name, cell, degrees):
    path = save(tmp_path, {name: [cell], "dec": ["-0d30m"], "g": [19.5], "r": [19.0]})
    if degrees is None:
        with pytest.raises(InputError, match=cell):
            stars_in(path)
    else:
        (star,) = stars_in(path)[0].to_pylist()
        assert (star["ra"], star["dec"]) == pytest.approx((degrees, -0.5))


def test_hdf5_streams_a_group_of_columns(tmp_path, monkeypatch):
    monkeypatch.setattr(hdf5, "BATCH_BYTES", 300)
    with h5py.File(tmp_path / "t.hdf5", "w") as file:
        file.create_group("photometry").update(COLUMNS | {"name": ["a"] * 12})
        file["meta/bins"] = [0.0, 0.5, 1.0]
    assert_same_stars(tmp_path / "t.hdf5")
    assert galaxies_in(tmp_path / "t.hdf5").id.to_pylist() == COLUMNS["objID"]
    with h5py.File(tmp_path / "t.hdf5", "a") as file:
        file["photometry/redshift"] = [0.1] * 11
    with pytest.raises(InputError, match="`redshift` has 11"):
        galaxies_in(tmp_path / "t.hdf5")


def test_sextractor_catalogues_are_read(tmp_path):
    names = ["NUMBER", "ALPHA_J2000", "DELTA_J2000", *(f"MAG_PSF_{band}" for band in "UGRIZ")]
    header = "".join(f"# {n:3} {name:22} What it is  \n" for n, name in enumerate(names, 1))
    assert_same_stars(save(tmp_path, header + as_text(COLUMNS, "  ").partition("\n")[2]))
    table, hdus = Table(list(COLUMNS.values()), names=names), [fits.PrimaryHDU()]
    for chip in (table[:1], table[1:]):
        hdus.append(fits.BinTableHDU(Table({"Field Header Card": ["A", "B"]}), name="LDAC_IMHEAD"))
        hdus.append(fits.BinTableHDU(chip, name="LDAC_OBJECTS"))
    fits.HDUList(hdus).writeto(tmp_path / "ldac.cat")
    assert_same_stars(tmp_path / "ldac.cat")
    for lost in (100, 2880 + 100, 2 * 2880, 3 * 2880 + 100):
        with pytest.raises(InputError, match="cut short"):
            stars_in(save(tmp_path, (tmp_path / "ldac.cat").read_bytes()[:-lost]))


JOURNAL_TABLE = """Title: Two stars
Byte-by-byte Description of file: table1.txt
--------------------------------------------------------------------------------
   Bytes Format Units  Label  Explanations
--------------------------------------------------------------------------------
   1-  2 I2     h      RAh    Hours
   4-  5 I2     min    RAm    Minutes
   7- 10 F4.1   s      RAs    Seconds
      12 A1     ---    DE-    Sign
  13- 14 I2     deg    DEd    Degrees
  16- 17 I2     arcmin DEm    Minutes
  19- 20 I2     arcsec DEs    Seconds
  22- 26 F5.2   mag    gmag   ? Blue
  28- 32 F5.2   mag    rmag   Red
--------------------------------------------------------------------------------
15 16 24.0 -00 06 36 19.50 19.00
15 20 00.0 +01 30 00       18.25

"""


def test_a_journal_table_is_read_with_its_angles_in_parts(tmp_path):
    stars, summary = stars_in(save(tmp_path, JOURNAL_TABLE))
    assert summary["sources"] == 2
    np.testing.assert_allclose([stars["ra"], stars["dec"]], [[229.1, 230], [-0.11, 1.5]])
    np.testing.assert_array_equal(star_mags(stars, "gr"), [[19.5, 19], [np.nan, 18.25]])


@pytest.mark.parametrize(
    ("kind", "damage", "cause"),
    [
        ("ascii.ipac", lambda text: text[:-5], "cut short"),
        ("ascii.mrt", lambda text: text[:-5], "cut short"),
        ("ascii.ecsv", lambda text: text[:-2], "cut short"),
        ("ascii.ipac", lambda text: "\\RowsRetrieved = 13\n" + text, "it holds 12 rows"),
        (
            "votable",
            lambda text: text.replace(
                "</TABLE>", '</TABLE><INFO name="QUERY_STATUS" value="OVERFLOW"/>'
            ),
            "limit on rows",
        ),
    ],
)
def test_a_table_that_is_cut_short_is_refused(tmp_path, kind, damage, cause):
    Table(COLUMNS).write(tmp_path / "t", format=kind)
    with pytest.raises(InputError, match=cause):
        stars_in(save(tmp_path, damage((tmp_path / "t").read_text())))


def test_a_dust_map_that_is_cut_short_is_refused(tmp_path):
    header = fits.Header({"ORDERING": "RING", "COORDSYS": "G"})
    fits.BinTableHDU(Table({"EBV": np.zeros(3072)}), header).writeto(tmp_path / "map.fits")
    short = save(tmp_path, (tmp_path / "map.fits").read_bytes()[:9000], "short.fits")
    with pytest.raises(InputError, match=r"short\.fits is cut short"):
        stars_in(save(tmp_path, COLUMNS), dust_map=str(short))
