"""Telling stars from galaxies by a catalogue's own classification."""

from collections.abc import Callable, Collection
from unicodedata import normalize

import numpy as np
import pyarrow as pa

from skysieve.arrays import Bools
from skysieve.catalog.columns.rows import Rows

# SDSS's codes and words, the Legacy Surveys' profiles, Rubin's extendedness and DES's classes.
_WORDS = (
    {"6", "STAR", "STARS", "PSF"},
    {"3", "GALAXY", "GALAXIES", "GAL", "REX", "EXP", "DEV", "SER", "COMP", "SIMP"},
)
_STAR_AND_GALAXY = {
    "type": _WORDS,
    "class": _WORDS,
    "extendedness": ({"0", "FALSE"}, {"1", "TRUE"}),
    "extended_class": ({"0", "1"}, {"2", "3", "4"}),
}
TYPE_ROLES = tuple(_STAR_AND_GALAXY)
YES = {"1", "TRUE", "T", "YES", "+"}


def label(value: object) -> str:
    """Spell a cell one way, so that 6, 6.0 and " 6" are the same. Missing is empty."""
    text = "" if value is None else normalize("NFKC", str(value)).strip(" \t.\0").upper()
    whole, _, fraction = text.partition(".")
    return "" if text == "NAN" else whole if whole.isdigit() and not fraction.strip("0") else text


def has_label(rows: Rows, role: str, labels: Collection[str]) -> Bools:
    return label_passes(rows, role, labels.__contains__)


def label_passes(rows: Rows, role: str, test: Callable[[str], bool]) -> Bools:
    column = rows.column(role)
    if pa.types.is_null(column.type):
        return np.full(len(rows), test(""))
    coded = column.dictionary_encode(null_encoding="encode")
    matches = np.array([test(label(value)) for value in coded.dictionary.to_pylist()], bool)
    found: Bools = matches[np.asarray(coded.indices)]
    return found


def star_labels(role: str) -> set[str]:
    return _STAR_AND_GALAXY[role][0]


def galaxy_labels(role: str) -> set[str]:
    return _STAR_AND_GALAXY[role][1]


def is_understood(sample: Rows, role: str) -> bool:
    """Whether most of a column's values are in a coding that is known here."""
    known = has_label(sample, role, {*star_labels(role), *galaxy_labels(role), "QSO"})
    filled = ~has_label(sample, role, {""})
    return not len(sample) or bool(2 * known.sum() > filled.sum())
