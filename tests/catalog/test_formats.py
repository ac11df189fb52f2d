import gzip
import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.io import fits
from astropy.table import MaskedColumn, Table

from skysieve.catalog.formats import fits as fits_format
from skysieve.catalog.formats import text, whole
from skysieve.errors import InputError
from tests.catalog.samples import (
    FIRST_ID,
    as_text,
    galaxies_in,
    mags_of,
    save,
    sources,
    star_mags,
    stars_in,
)

COLUMNS = sources()
CLEAN = as_text(COLUMNS)
HEADER, _, BODY = CLEAN.partition("\n")
SPACED = as_text(COLUMNS, " ")


def assert_reads_as(path, columns=COLUMNS):
    stars, _ = stars_in(path)
    galaxies = galaxies_in(path)
    assert stars["id"].to_pylist() == galaxies.id.to_pylist() == columns["objID"]
    assert stars["ra"].to_pylist() == galaxies.ra.tolist() == columns["ra"]
    assert stars["dec"].to_pylist() == galaxies.dec.tolist() == columns["dec"]
    np.testing.assert_array_equal(star_mags(stars), mags_of(columns))
    np.testing.assert_array_equal(galaxies.mags["plain"], mags_of(columns))


TEXT_FORMS = {
    "clean": CLEAN,
    "tabs": as_text(COLUMNS, "\t"),
    "bars": as_text(COLUMNS, " | "),
    "spaces": SPACED,
    "aligned": "  " + SPACED.replace(" ", "    ").replace("\n", " \n  "),
    "tabs and spaces": SPACED.replace(" ", "\t ", 3),
    "no-break spaces": SPACED.replace(" ", "\u00a0"),
    "zero byte in a note": as_text(COLUMNS | {"note": ["a\0"] * 12}),
    "gzip": gzip.compress(CLEAN.encode()),
    "skyserver": "#Table1\n" + CLEAN,
    "skyserver resaved": "#Table1,,,,,,,\n" + CLEAN,
    "commented header": "#" + CLEAN,
    "commented spaced header": "# From SDSS DR17 on 2 May\n# " + SPACED,
    "vizier": f"#\n#Column\tra\t(F10.6)\n\n{HEADER}\n,deg,deg{',mag' * 5}\n{'----,' * 7}----\n{BODY}\n".replace(",", "\t"),  # noqa: E501
    "query above": f"# SELECT type, clean, mode, ebv, {HEADER}, err_r FROM Star\n{CLEAN}",
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "no last line end": CLEAN.rstrip(),
    "blank rows": CLEAN.replace("\n", "\n\n   \n,,,,,,,\n", 3) + ",,,,,,,\n\n",
    "comments among rows": CLEAN.replace("\n", "\n# checked\n", 3) + "#1,2,3,4,5,6,7,8\n",
    "title rows": "My stars, 2024\nRows,12,,,,,,\n\n" + CLEAN,
    "decimal commas": as_text(COLUMNS, ";").replace(".", ","),
    "quoted decimal commas": '"' + as_text(COLUMNS, '","').replace(".", ",").replace("\n", '"\n"')[:-1],  # noqa: E501
    "separator line": "sep=;\n" + as_text(COLUMNS, ";"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "trailing commas in rows only": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "upper case": CLEAN.upper(),
    "units in names": CLEAN.replace("ra,dec,u", "RA (deg),Dec [deg],u (mag)"),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "header repeated": CLEAN.replace(f"\n{FIRST_ID + 5}", f"\n#Table1\n{HEADER}\n{FIRST_ID + 5}"),
}  # fmt: skip


@pytest.mark.parametrize("form", TEXT_FORMS)
def test_text_as_people_save_it_gives_the_clean_numbers(tmp_path, form):
    assert_reads_as(save(tmp_path, TEXT_FORMS[form]))


@pytest.mark.parametrize("name", ["t.fits", "t.fits.gz", "t.ecsv", "t.xml", "t.parquet"])
def test_every_format_gives_the_same_numbers(tmp_path, name):
    if name.endswith("parquet"):
        pq.write_table(pa.table(COLUMNS), tmp_path / name)
    else:
        Table(COLUMNS).write(tmp_path / name, format="votable" if name == "t.xml" else None)
    assert_reads_as(tmp_path / name)


@pytest.mark.parametrize("kind", ["fits", "ascii.ecsv", "votable"])
def test_masked_cells_are_missing(tmp_path, kind):
    table = Table(COLUMNS)
    for name in ("objID", "u"):
        table[name] = MaskedColumn(table[name], mask=np.arange(12) == 2)
    table.write(tmp_path / "t", format=kind)
    galaxies = galaxies_in(tmp_path / "t")
    assert galaxies.id.to_pylist()[1:4] == [FIRST_ID + 1, None, FIRST_ID + 3]
    assert np.argwhere(np.isnan(galaxies.mags["plain"])).tolist() == [[2, 0]]


def test_fits_streams_in_pieces_with_unsigned_ids(tmp_path, monkeypatch):
    monkeypatch.setattr(fits_format, "BATCH_BYTES", 300)
    columns = COLUMNS | {"objID": [2**63 + n for n in range(12)]}
    Table(columns | {"objID": np.array(columns["objID"], np.uint64)}).write(tmp_path / "t.fits")
    assert_reads_as(tmp_path / "t.fits", columns)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("skysieve.catalog.formats.lines.BLOCK_BYTES", 1000)
    monkeypatch.setattr(text, "BLOCKS_PER_BATCH", 2)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("separator", [",", " "])
def test_an_oddity_far_into_a_file_loses_and_repeats_no_row(tmp_path, separator):
    columns = sources(150)
    columns["objID"][-1] = 2**63 + 5
    columns["note"] = [*range(140), *["odd"] * 10]
    lines = as_text(columns, separator).splitlines(keepends=True)
    path = save(tmp_path, "".join([*lines[:100], lines[0], *lines[100:]]))
    assert_reads_as(path, columns)
    assert stars_in(path)[0]["input.note"].to_pylist() == list(map(str, columns["note"]))


@pytest.mark.usefixtures("small_blocks")
def test_a_bad_cell_far_into_a_file_is_named_with_its_row(tmp_path):
    columns = sources(150)
    columns["r"][120] = "faint"
    with pytest.raises(InputError, match=r"`r`, 1 of .* not a number.*'faint' in data row 121"):
        stars_in(save(tmp_path, columns))


def test_other_columns_keep_their_values_and_types(tmp_path):
    extra = {"run": [756] * 12, "chi": [1.5] * 11 + [""], "name": ['"a, <b>\nc"'] * 12}
    stars, _ = stars_in(save(tmp_path, COLUMNS | extra))
    assert stars.select(["input.run", "input.chi", "input.name"]).to_pylist()[-2:] == [
        {"input.run": 756, "input.chi": chi, "input.name": "a, <b>\nc"} for chi in (1.5, None)
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        (BODY, "no header row"),
        (CLEAN[:-20], "cut short"),
        (gzip.compress(CLEAN.encode())[:-30], "cut short"),
        (CLEAN.replace(".", ","), "header names 8 columns, but the rows have 15"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("<!DOCTYPE html><html>Not found", "web page"),
        (b"PK\x03\x04", "spreadsheet"),
        (b"PAR1 and no more", "cannot be read"),
        ("# %ECSV 1.0\n# ---\n# nonsense: [\nra dec\n", "not a valid ECSV"),
        ("<?xml version='1.0'?><VOTABLE><RESO", "not a valid VOTable"),
        (HEADER, "holds no rows"),
        (CLEAN.replace(str(FIRST_ID), "#REF!").replace("objID", "petroR50_r"), "'#REF!'"),
    ],
    ids=lambda value: value if isinstance(value, str) and 0 < len(value) < 25 else "",
)
def test_unreadable_files_are_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        galaxies_in(save(tmp_path, content))


def test_a_short_or_ambiguous_fits_file_is_refused(tmp_path):
    table = fits.table_to_hdu(Table(sources(200)))
    fits.HDUList([fits.PrimaryHDU(), table, table.copy()]).writeto(tmp_path / "two.fits")
    with pytest.raises(InputError, match="holds 2 tables"):
        galaxies_in(tmp_path / "two.fits")
    with pytest.raises(InputError, match="promises 200 rows"):
        galaxies_in(save(tmp_path, (tmp_path / "two.fits").read_bytes()[:9000]))


def test_a_format_that_cannot_stream_has_a_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(whole, "MAX_BYTES", 100)
    Table(COLUMNS).write(tmp_path / "t.xml", format="votable")
    with pytest.raises(InputError, match="the limit for this kind of VOTable"):
        galaxies_in(tmp_path / "t.xml")


@pytest.mark.parametrize("meta", [{}, {"keywords": {"survey": {"value": "SDSS"}}}])
def test_an_ipac_table_reads_with_or_without_keywords(tmp_path, meta):
    Table(COLUMNS, meta=meta).write(tmp_path / "t.tbl", format="ascii.ipac")
    assert_reads_as(tmp_path / "t.tbl")
