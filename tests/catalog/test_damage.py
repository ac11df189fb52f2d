"""A damaged file gives the clean file's rows or an InputError, and never anything else."""

import gzip
import random

import numpy as np
import pytest
from astropy.table import MaskedColumn, Table

from skysieve.errors import InputError
from tests.catalog.samples import as_text, galaxies_in, mags_of, save, sources

COUNT = 25
COLUMNS = sources(COUNT) | {"note": [f"n{row}" for row in range(COUNT)]}
FORMATS = ["fits", "parquet", "hdf5", "votable", "ascii.ecsv", "ascii.ipac", "ascii.mrt"]


def outcome(path, rows=COUNT, mags=None):
    try:
        galaxies = galaxies_in(path)
    except InputError:
        return "refused"
    mags = mags_of(COLUMNS) if mags is None else mags
    assert galaxies.id.to_pylist() == COLUMNS["objID"][:rows], path.read_bytes()
    assert galaxies.ra.tolist() == COLUMNS["ra"][:rows]
    assert galaxies.dec.tolist() == COLUMNS["dec"][:rows]
    np.testing.assert_array_equal(galaxies.mags["plain"], mags[:rows])
    return "read"


def shuffled(rng, columns):
    return {name: columns[name] for name in rng.sample(list(columns), len(columns))}


def write(table, path, kind):
    options = {"path": "t", "serialize_meta": True} if kind == "hdf5" else {}
    table.write(path, format=kind, overwrite=True, **options)
    return path


def with_quotes(rng, separator):
    notes = list(COLUMNS["note"])
    for row in rng.sample(range(COUNT), rng.randint(1, 4)):
        notes[row] = rng.choice(['"a', 'a"', '"', '"a"', '""', '"a""', 'a"b', '"a\nb"'])
    return as_text(shuffled(rng, COLUMNS | {"note": notes}), separator)


def joined(rng, separator):
    first, at = shuffled(rng, COLUMNS), rng.randrange(COUNT)
    names = list(first)
    if rng.random() < 0.6:
        one, other = rng.sample(range(len(names)), 2)
        names[one], names[other] = names[other], names[one]
    parts = {n: first[n][:at] for n in first}, {n: first[n][at:] for n in names}
    start = rng.choice(["", "#", "# ", "#Table1\n", "\ufeff"])
    return "".join(start + as_text(part, separator) for part in parts)


@pytest.mark.parametrize("damage", [with_quotes, joined])
def test_quotes_and_joined_headers(tmp_path, monkeypatch, damage):
    outcomes = set()
    for seed in range(80):
        rng = random.Random(seed)
        monkeypatch.setattr("skysieve.catalog.formats.lines.BLOCK_BYTES", rng.choice([500, 10**6]))
        text = damage(rng, rng.choice(",;\t| ")).replace("\n", rng.choice(["\n", "\r\n"]))
        outcomes.add(outcome(save(tmp_path, text)))
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize("kind", [*FORMATS, "ascii.csv", "gzip"])
def test_cut_ends(tmp_path, kind):
    whole = write(Table(COLUMNS), tmp_path / "t", kind.replace("gzip", "ascii.csv")).read_bytes()
    whole = gzip.compress(whole) if kind == "gzip" else whole
    assert outcome(save(tmp_path, whole)) == "read"
    rng, outcomes = random.Random(0), set()
    for _ in range(25):
        kept = whole[: rng.randrange(len(whole))]
        # Text that ends with a row's last cell is a whole, shorter catalogue.
        lost = sum(str(name).encode() not in kept for name in COLUMNS["objID"])
        result = outcome(save(tmp_path, kept), COUNT - lost if "ascii" in kind else COUNT)
        if "ascii" in kind and result == "read":
            assert len(whole[len(kept) - 1 :].partition(b"\n")[0]) <= len(",n24 ")
        outcomes.add(result)
    assert "refused" in outcomes


@pytest.mark.parametrize("kind", FORMATS)
def test_masks(tmp_path, kind):
    for seed in range(4):
        hidden = np.random.default_rng(seed).random((COUNT, 5)) < 0.2
        table = Table(COLUMNS)
        for band, mask in zip("ugriz", hidden.T, strict=True):
            table[band] = MaskedColumn(table[band], mask=mask)
        expected = np.where(hidden, np.nan, mags_of(COLUMNS))
        assert outcome(write(table, tmp_path / "t", kind), mags=expected) == "read"
