"""The report's chapter on the cluster's King profile and the rest of its structure."""

from pathlib import Path
from typing import Any

from skysieve.report.content import Chapter, Table
from skysieve.storage import read_json
from skysieve.tails.king_result import KingResult, Measured

_QUANTITIES = (
    ("Concentration (tidal over core radius)", "concentration", ""),
    ("Central density", "central_density_arcmin2", " per square arcmin"),
    ("Background", "background_arcmin2", " per square arcmin"),
)
_STRUCTURE = (
    ("Half-number radius", "half_number_radius_arcmin", " arcmin"),
    ("Plummer radius", "plummer_radius_arcmin", " arcmin"),
    ("Log concentration", "log_concentration", ""),
    ("Outer slope", "outer_slope", ""),
    ("Ellipticity (1 - b/a)", "ellipticity", ""),
    ("Long axis, east of north", "position_angle_deg", " deg"),
)
_TIDES = (
    ("Distance from the Galaxy's centre", "galactocentric_distance_kpc", ".1f", " kpc"),
    ("Jacobi radius", "jacobi_radius_pc", ".0f", " pc"),
    ("Jacobi radius on the sky", "jacobi_radius_arcmin", ".1f", " arcmin"),
    ("Members beyond it", "members_beyond_jacobi_radius", ",", ""),
    ("Last pericentre", "pericentre_kpc", ".1f", " kpc"),
    ("Jacobi radius there", "pericentre_jacobi_radius_pc", ".0f", " pc"),
)
_HEADER = ("Quantity", "Value")


def _with_parsecs(radius: Measured, in_pc: Measured) -> str:
    return radius.describe() + (f", or {in_pc.describe(' pc')}" if in_pc.value else "")


def _king_table(king: KingResult, found: dict[str, Measured]) -> Table:
    rows = [
        ("Core radius", _with_parsecs(king.core, found["core_radius_pc"])),
        ("Tidal radius", _with_parsecs(king.tidal, found["tidal_radius_pc"])),
    ]
    for label, key, unit in _QUANTITIES:
        value, error = king.derived[key], king.derived[f"{key}_error"]
        text = "not constrained" if value is None else f"{value:.3g} ± {error:.2g}{unit}"
        rows.append((label, text))
    if king.curve:
        ra, dec = king.derived["centre_ra"], king.derived["centre_dec"]
        rows.append(("Centre", f"RA {ra:.4f}, Dec {dec:+.4f}"))
        rows.append(("Reduced chi-squared", f"{king.derived['reduced_chi_squared']:.2f}"))
    note = f"Fitted by Poisson likelihood to {king.selection}. Errors are 68% and statistical."
    return Table("King profile", _HEADER, rows, note)


def _structure_table(structure: dict[str, Any], found: dict[str, Measured]) -> Table:
    rows = []
    for label, key, unit in _STRUCTURE:
        each, text = found[key], found[key].describe(unit)
        if key.endswith("_arcmin"):
            text = _with_parsecs(each, found[key.replace("_arcmin", "_pc")])
        rows.append((label, text, each.reason or ""))
    note = (
        "Radii are projected, and parsecs take the distance as exact. The outer slope is the power "
        "of the radius that the density tends to. Plummer's profile fits with a reduced "
        f"chi-squared of {structure['plummer_reduced_chi_squared']:.2f}."
    )
    return Table("Size and shape", (*_HEADER, "Why there is no value"), rows, note)


def _tides_table(structure: dict[str, Any]) -> Table:
    rows = [
        (label, f"{structure[key]:{style}}{unit}")
        for label, key, style, unit in _TIDES
        if structure[key] is not None
    ]
    note = (
        f"In {structure['galaxy']}. The radii go as the cube root of the mass that was given, and "
        "have no error of their own: expect the mass and the Galaxy to leave 20% or more."
    )
    return Table("The Galaxy's tide", _HEADER, rows, note)


def _findings(king: KingResult, structure: dict[str, Any], found: dict[str, Measured]) -> list[str]:
    core, tidal = king.core.describe(), king.tidal.describe()
    findings = [f"The cluster's core radius is {core}, and its tidal radius is {tidal}."]
    if (half := found["half_number_radius_arcmin"]).value:
        within = _with_parsecs(half, found["half_number_radius_pc"])
        findings.append(f"Half of its stars lie within {within}.")
    if found["ellipticity"].value:
        findings.append(
            f"Its ellipticity is {found['ellipticity'].describe('')}, with the long axis "
            f"{found['position_angle_deg'].describe(' deg')} east of north."
        )
    if structure["jacobi_radius_pc"]:
        beyond = structure["members_beyond_jacobi_radius"]
        findings.append(
            f"Its Jacobi radius is about {structure['jacobi_radius_pc']:.0f} pc, or "
            f"{structure['jacobi_radius_arcmin']:.0f} arcmin, "
            + (
                "past the catalogue's edge."
                if beyond is None
                else f"with {beyond:,} of the members beyond it."
            )
        )
    return findings


def king_chapter(method_folder: Path) -> Chapter:
    king = KingResult.load(method_folder / "king.json")
    structure = read_json(method_folder / "summary.json")["structure"]
    found = {key: Measured(**each) for key, each in structure["details"].items()}
    tables = [_king_table(king, found)]
    tables += [_structure_table(structure, found)] if king.curve else []
    tables += [_tides_table(structure)] if structure["galaxy"] else []
    return Chapter(
        title=f"King profile and structure ({method_folder.name})",
        findings=_findings(king, structure, found),
        notes=[*king.notes, *filter(None, [structure["jacobi_reason"]])],
        tables=tables,
        figure_folders=[method_folder / "figures" / "king"],
    )
