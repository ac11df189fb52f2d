"""The report's chapter on the cluster's members, motion and parallax."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from skysieve.report.content import Chapter, Table
from skysieve.storage import read_json
from skysieve.tails.methods import METHODS

_ROWS = (
    ("Proper motion in RA, times cos(Dec)", "pmra", "mas/yr"),
    ("Proper motion in Dec", "pmdec", "mas/yr"),
    ("Parallax", "parallax", "mas"),
    ("Dispersion in each coordinate, at the half-number radius", "dispersion", "mas/yr"),
)


def _with_error(found: Mapping[str, Any], key: str) -> str:
    error = found[f"{key}_error"]
    digits = max(1 - math.floor(math.log10(error)), 0)
    return f"{found[key]:.{digits}f} ± {error:.{digits}f}"


def _table(found: Mapping[str, Any]) -> Table:
    rows = []
    for label, key, unit in _ROWS:
        if found[key] is not None:
            rows.append((label, f"{_with_error(found, key)} {unit}"))
        elif limit := found.get(f"{key}_upper_limit"):
            rows.append((label, f"below {limit:.2g} {unit}, at 2 sigma"))
        else:
            rows.append((label, "not measured"))
    if found["error_factor_centre"]:
        factors = "{error_factor_centre:.2f} at the centre, {error_factor_outskirts:.2f} far out"
        rows.append(("Members' scatter over their stated errors", factors.format_map(found)))
    note = "Errors are 68%, and include the systematic errors set in tails.members."
    if found["parallax_zero_point"]:
        note += (
            f" A zero point of {found['parallax_zero_point']:g} mas was subtracted from the "
            "parallax. If the catalogue is already corrected, set "
            "tails.members.parallax_zero_point_mas to 0."
        )
    return Table("The cluster's astrometry", ("Quantity", "Value"), rows, note)


def members_chapter(method_folder: Path) -> Chapter:
    summary, method = read_json(method_folder / "summary.json"), method_folder.name
    found = summary["astrometry"]
    used = "astrometry, photometry" if found and METHODS[method].uses_astrometry else "photometry"
    finding = f"{summary['members']:,} stars are likely members, by {used} and position"
    if found:
        pmra, pmdec = (_with_error(found, key) for key in ("pmra", "pmdec"))
        finding += f", and the cluster moves at ({pmra}, {pmdec}) mas/yr"
        if found["parallax"] is not None:
            finding += f" with a parallax of {_with_error(found, 'parallax')} mas"
    return Chapter(
        title=f"Members ({method})",
        findings=[f"{finding}."],
        summary=["A likely member has a membership of at least 0.5 in members.ecsv."],
        tables=[_table(found)] if found else [],
        figure_folders=[method_folder / "figures" / "astrometry"] if found else [],
    )
