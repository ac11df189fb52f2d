"""The Milky Way's globular clusters, by any of their names."""

import csv
import difflib
import re
from functools import cache
from pathlib import Path
from typing import Any

_TABLE = Path(__file__).with_suffix(".csv")
_FIGURES = ("ra", "dec", "distance_kpc", "pmra", "pmdec", "radial_velocity_kms", "mass_msun")
_SHORT_FORMS = {
    "messier": "m",
    "palomar": "pal",
    "terzan": "ter",
    "ruprecht": "rup",
    "djorgovski": "djorg",
    "tonantzintla": "ton",
}


def _normalised(name: str) -> str:
    """Ignore case, separators and leading zeros, so that `palomar_05` is `Pal 5`."""
    parts = re.findall(r"[^\W\d_]+|[0-9]+", name.casefold())
    return "".join(_SHORT_FORMS.get(part, part.lstrip("0")) for part in parts)


@cache
def _rows() -> list[dict[str, str]]:
    lines = _TABLE.read_text(encoding="utf-8").splitlines()
    return list(csv.DictReader(line for line in lines if not line.startswith("#")))


@cache
def _by_name() -> dict[str, tuple[str, dict[str, str]]]:
    return {
        _normalised(name): (name, row)
        for row in _rows()
        for name in (row["key"], *row["names"].split(";"))
    }


def known_keys() -> list[str]:
    return [row["key"] for row in _rows()]


def is_known(name: str) -> bool:
    return _normalised(name) in _by_name()


def look_up(name: str) -> dict[str, Any]:
    """Return a cluster's published figures, or raise a ValueError that suggests names."""
    if is_known(name):
        row = _by_name()[_normalised(name)][1]
        return {key: float(row[key]) for key in _FIGURES if row[key]}
    wanted = _normalised(name)
    # Swapped digits are the likeliest slip, and among NGC numbers they do not look closest.
    swapped = [each for each in _by_name() if sorted(each) == sorted(wanted)]
    close = list(dict.fromkeys(swapped + difflib.get_close_matches(wanted, _by_name())))[:3]
    hint = f"Did you mean {' or '.join(_by_name()[each][0] for each in close)}? " * bool(close)
    raise ValueError(
        f"{name!r} is not among the {len(_rows())} globular clusters that skysieve knows by name. "
        f"{hint}For any other cluster, give `ra` and `dec`"
    )
