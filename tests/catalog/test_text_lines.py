"""Every line of a text catalogue is read, left out with a note, or refused."""

import os
import subprocess
import sys
import tracemalloc

import pyarrow as pa
import pytest
from astropy.table import Table

from skysieve.catalog.galaxies import GalaxyCatalog
from skysieve.errors import InputError
from skysieve.tails.tables import member_table, write_members
from tests.catalog.samples import as_text, galaxies_in, save, sources, stars_in

COLUMNS = sources(60) | {"note": ["ok"] * 60}


@pytest.fixture(autouse=True, params=[700, 1 << 20], ids=["many blocks", "one block"])
def _block_size(request, monkeypatch):
    monkeypatch.setattr("skysieve.catalog.formats.lines.BLOCK_BYTES", request.param)


def with_notes(notes, columns=COLUMNS):
    return columns | {"note": [notes.get(row, "ok") for row in range(60)]}


def with_line(line, at=41, separator=","):
    lines = as_text(COLUMNS, separator).splitlines(keepends=True)
    return "".join([*lines[:at], line + "\n", *lines[at:]])


@pytest.mark.parametrize("notes", [{40: '"bright'}, {40: '"', 41: '"'}, {40: '"a', 55: '5"'}])
@pytest.mark.parametrize("order", [list, reversed])
def test_an_open_quote_is_refused_with_its_line(tmp_path, notes, order):
    columns = dict(order(with_notes(notes).items()))
    with pytest.raises(InputError, match="line 42 opens a quote"):
        galaxies_in(save(tmp_path, columns))


def test_quotes_that_lose_no_row_are_read(tmp_path):
    broken = range(20, 40)
    notes = dict.fromkeys(broken, '"two\nlines, ""a"""') | {50: '5" seeing', 51: ' "a, b"'}
    expected = dict.fromkeys(broken, 'two\nlines, "a"') | {50: '5" seeing', 51: "a, b"}
    stars, _ = stars_in(save(tmp_path, with_notes(notes)))
    assert stars["input.note"].to_pylist() == with_notes(expected)["note"]


@pytest.mark.parametrize("every", [1, 3])
@pytest.mark.parametrize("separator", [",", " "])
def test_names_that_start_with_a_hash_come_in_and_go_out(tmp_path, every, separator):
    ids = [f"S{n}" if n % every else f"#{n}" for n in range(60)]
    stars, _ = stars_in(save(tmp_path, as_text(COLUMNS | {"objID": ids}, separator)))
    assert stars["id"].to_pylist() == ids
    scores = dict.fromkeys(("membership", "component", "probability", "weight"), [1.0] * 60)
    notes = {"note": ["a\n# b"] * 60}
    members = pa.table(stars.select(["id", "ra", "dec"]).to_pydict() | scores | notes)
    write_members(member_table(members, False), tmp_path / "members.ecsv")
    written = Table.read(tmp_path / "members.ecsv")
    assert list(written["id"]) == ids
    assert (written["ra"].unit, written["note"][0]) == ("deg", "a # b")


@pytest.mark.parametrize("start", ["", "#", "# "])
@pytest.mark.parametrize("at", [1, 41])
def test_a_second_header_must_match_the_first(tmp_path, start, at):
    same, other = "OBJID,RA,Dec,u,g,r,i,z,note", "objID,ra,dec,g,r,i,z,u,note"
    assert galaxies_in(save(tmp_path, with_line(start + same, at))).ra.tolist() == COLUMNS["ra"]
    with pytest.raises(InputError, match=f"line {at + 1} is a second header"):
        galaxies_in(save(tmp_path, with_line(start + other, at)))


@pytest.mark.parametrize(
    ("line", "what"),
    [
        ("Total,13740.2,1.5,1180,1100,1080,1070,1060,", "a total"),
        ("Average:,229.0,0.1,19.7,18.5,18.0,17.8,17.7,", "a total"),
        (",,,Mean,18.5,18.0,17.8,17.7,", "a total"),
        ("TOTAL,60", "a total"),
        ("#7,229.0,0.1,19.7,18.5,18.0,17.8,17.7,ok", "a row that is commented out"),
    ],
)
def test_totals_and_commented_rows_are_left_out_and_named(tmp_path, line, what):
    path = save(tmp_path, with_line(line, 61))
    assert galaxies_in(path).id.to_pylist() == COLUMNS["objID"]
    assert any(f"Line 62 of {path} is {what}" in note for note in stars_in(path)[1]["notes"])


def test_a_galaxy_catalogues_description_names_a_total_beyond_its_first_rows(tmp_path):
    path = save(tmp_path, with_line("Total,13740.2,1.5,1180,1100,1080,1070,1060,", 61))
    notes = GalaxyCatalog([path], for_training=False).describe()["notes"]
    assert f"Line 62 of {path} is a total or an average, and was left out." in notes


def test_a_column_may_say_total_on_every_row(tmp_path):
    assert len(galaxies_in(save(tmp_path, {"aperture": ["total"] * 60} | COLUMNS))) == 60


def test_a_first_row_without_numbers_is_a_row(tmp_path):
    assert galaxies_in(save(tmp_path, with_line("S1,,,,,,,,", 1))).id[0].as_py() == "S1"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (with_line("1,2.5,3.5"), "line 42 has 3 cells"),
        (with_line("#4,229.0,0.1,19.7").replace("\n123", "\nS123"), "line 42 has 4 cells"),
        (with_line("1,229.0,0.1,19.7,18.5,18.0,17.8,17.7,ok", 0), "line 1 is a row of numbers"),
        (with_line("#INFO QUERY_STATUS=OVERFLOW", 61), "limit on rows"),
        ("#" + as_text(COLUMNS).replace(",", ";", 8), "separated by ';'.*Use ',' in the header"),
        (with_line("x" * 140_000), "line 42 is longer than the limit"),
    ],
    ids=["ragged", "ragged with a hash", "above the header", "capped", "other separator", "long"],
)
def test_a_faulty_line_is_named(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        galaxies_in(save(tmp_path, content))


def test_an_endless_line_is_refused_in_little_memory(tmp_path):
    path = save(tmp_path, as_text(COLUMNS) + "1.5," * 10_000_000)
    galaxies_in(save(tmp_path, COLUMNS, "imports.csv"))
    tracemalloc.start()
    with pytest.raises(InputError, match="line 62 is longer"):
        galaxies_in(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000


def test_a_byte_that_is_not_utf8_is_spelled_out(tmp_path):
    path = save(tmp_path, as_text(with_notes({40: "Jos\xe9"})).encode("cp1252"))
    assert len(galaxies_in(path)) == 60
    assert stars_in(path)[0]["input.note"][40].as_py() == r"Jos\xe9"


@pytest.mark.parametrize("usual", ["12", ""])
@pytest.mark.parametrize("odd", ["007", "0x1F", "12376529431761388671234"])
def test_other_columns_keep_their_digits(tmp_path, usual, odd):
    stars, _ = stars_in(save(tmp_path, COLUMNS | {"plate": [usual] * 59 + [odd]}))
    assert stars["input.plate"].to_pylist()[-2:] == [usual or None, odd]


@pytest.mark.parametrize("_block_size", [1 << 20], indirect=True)
def test_inspect_is_quiet_when_its_reader_leaves(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    program = "import sys; from skysieve.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", program, "inspect", save(tmp_path, COLUMNS)]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, b"")
