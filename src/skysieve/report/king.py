"""The report's chapter on the cluster's King profile."""

from pathlib import Path

from skysieve.report.content import Chapter, Table
from skysieve.tails.king_result import KingResult

_QUANTITIES = (
    ("Concentration (tidal over core radius)", "concentration", ""),
    ("Central density", "central_density_arcmin2", " per square arcmin"),
    ("Background", "background_arcmin2", " per square arcmin"),
)


def king_chapter(method_folder: Path) -> Chapter:
    king = KingResult.load(method_folder / "king.json")
    core, tidal = king.core.describe(), king.tidal.describe()
    rows = [("Core radius", core), ("Tidal radius", tidal)]
    for label, key, unit in _QUANTITIES:
        value, error = king.derived[key], king.derived[f"{key}_error"]
        text = "not constrained" if value is None else f"{value:.3g} ± {error:.2g}{unit}"
        rows.append((label, text))
    if king.curve:
        ra, dec = king.derived["centre_ra"], king.derived["centre_dec"]
        rows.append(("Centre", f"RA {ra:.4f}, Dec {dec:+.4f}"))
        rows.append(("Reduced chi-squared", f"{king.derived['reduced_chi_squared']:.2f}"))
    note = f"Fitted by Poisson likelihood to {king.selection}. Errors are 68% and statistical."
    return Chapter(
        title=f"King profile ({method_folder.name})",
        findings=[f"The cluster's core radius is {core}, and its tidal radius is {tidal}."],
        notes=king.notes,
        tables=[Table("King profile", ("Quantity", "Value"), rows, note)],
        figure_folders=[method_folder / "figures" / "king"],
    )
