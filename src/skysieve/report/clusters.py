"""The front page's chapter on a run of many clusters."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from astropy import table

from skysieve.report.content import Chapter, Link, Table
from skysieve.tails.clusters.table import MEASURED

_COLUMNS = {
    "members": ("Members", ","),
    "pmra": ("pmra (mas/yr)", ".3f"),
    "pmdec": ("pmdec (mas/yr)", ".3f"),
    "parallax": ("Parallax (mas)", ".3f"),
    "half_number_radius_arcmin": ("Half-number radius (arcmin)", ".3g"),
    "core_radius_arcmin": ("Core radius (arcmin)", ".3g"),
    "tidal_radius_arcmin": ("Tidal radius (arcmin)", ".3g"),
    "tails": ("Tails", "d"),
}


def _number(row: Any, key: str, form: str) -> str:
    for suffix, sign in (("", ""), ("_lower_limit", "> "), ("_upper_limit", "< ")):
        if key + suffix in row.colnames and not np.ma.is_masked(row[key + suffix]):
            return sign + format(row[key + suffix], form)
    return ""


def _cells(row: Any) -> list[str | Link]:
    name = str(row["cluster"])
    numbers = (_number(row, key, form) for key, (_, form) in _COLUMNS.items())
    return [Link(name, f"clusters/{quote(name)}/report.html"), *numbers]


def clusters_chapter(file: Path) -> tuple[Chapter, bool]:
    """Return the chapter, and whether its catalogue was simulated."""
    rows = table.Table.read(file)
    measured, failed = rows[rows["status"] == MEASURED], rows[rows["status"] != MEASURED]
    findings = [f"{len(measured)} of {len(rows)} clusters were measured. {file.name} lists them."]
    if with_tails := [
        str(row["cluster"]) for row in measured[np.ma.filled(measured["tails"], 0) > 0]
    ]:
        findings.append(f"Tails were found around {', '.join(with_tails)}.")
    note = (
        "Each name leads to that cluster's report, which has the errors. Limits are at 2 sigma, "
        "and a cell is empty where the data give no value."
    )
    header = ["Cluster", *(title for title, _ in _COLUMNS.values())]
    reasons = [[str(row["cluster"]), str(row["status"])] for row in failed]
    tables = [
        Table("Measured", header, [_cells(row) for row in measured], note),
        Table("Not measured", ["Cluster", "Reason"], reasons),
    ]
    chapter = Chapter("Clusters", findings, tables=[each for each in tables if each.rows])
    return chapter, rows.meta["simulated"]
