"""The report's chapter on the paper's own measurements."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from astropy import table

from skysieve.report.content import Chapter, Table
from skysieve.storage import read_json


def method_chapter(method_folder: Path) -> Chapter:
    measured = read_json(method_folder / "measurements.json")
    training = read_json(method_folder / "training.json")

    def tabulate(
        name: str, title: str, columns: Mapping[str, Callable[[Any], str]], note: str
    ) -> Table:
        rows = table.Table.read(method_folder / f"{name}.ecsv")
        cells = [[cell(row) for cell in columns.values()] for row in rows]
        return Table(title, list(columns), cells, note)

    names = " minus ".join(arm["name"] for arm in measured["arms"])
    tables = [
        tabulate(
            "clumps",
            "Local maxima inside the contours",
            {
                "Side": lambda row: str(row["tail"]),
                "Distance (deg)": lambda row: f"{row['radius']:.2f}",
                "RA (deg)": lambda row: f"{row['ra']:.2f}",
                "Dec (deg)": lambda row: f"{row['dec']:+.2f}",
                "Height (sigma)": lambda row: f"{row['height_sigma']:.1f}",
            },
            "Heights are above the field, not above the tail. A smooth tail has such peaks too.",
        ),
        tabulate(
            "magnitude_differences",
            f"Mean magnitude of probable members, {names}",
            {
                "Distance (deg)": lambda r: f"{r['inner_radius']:.1f} to {r['outer_radius']:.1f}",
                "Difference (mag)": lambda r: (
                    f"{r['difference']:+.2f} ± {r['difference_error']:.2f}"
                ),
            },
            "Field stars and the catalogue's faint limit both pull a true difference toward 0.",
        ),
    ]
    return Chapter(
        "The measurements of Zou et al. (2009)",
        findings=[_reach(measured)],
        notes=[*training["notes"], *_map_notes(measured)],
        tables=[each for each in tables if each.rows],
        figure_folders=[method_folder / "figures" / name for name in ("training", "contours")],
    )


def _reach(measured: Mapping[str, Any]) -> str:
    data = " of the simulated data" if measured["simulated"] else ""
    contour = f"In the paper method's map{data}, the {measured['level_sigma']:g} sigma contour"
    if not measured["region_background"]["from_map"]:
        return f"{contour} is not followed: the field is too small to measure its background."
    if not measured["arms"]:
        return f"{contour} does not lead away from the cluster."
    arms = " and ".join(f"{arm['length_deg']:.1f} deg {arm['name']}" for arm in measured["arms"])
    control = max(measured["control_lengths_deg"])
    across = f"reaches {control:.1f} deg" if control else "leads nowhere"
    return (
        f"{contour} reaches {arms}; at right angles it {across}. A contour this low also encloses "
        "noise, so these lengths are not detections."
    )


def _map_notes(measured: Mapping[str, Any]) -> list[str]:
    whole, own = measured["background"], measured["region_background"]
    notes = [f"The map is smoothed with a Gaussian of {measured['smoothing_arcmin']:g} arcmin."]
    if not whole["from_map"]:
        return [
            *notes,
            f"The field is too small for a Gaussian fit. The background, {whole['mean']:.4f}, is "
            f"its outer stars' mean output, and sigma, {whole['sigma']:.4f}, their shot noise.",
        ]
    (west, east), (south, north) = measured["region"]["ra"], measured["region"]["dec"]
    return [
        *notes,
        f"The background's mean probability is {whole['mean']:.4f}, with a standard deviation of "
        f"{whole['sigma']:.4f}. In R0 (RA {west:.1f} to {east:.1f}, Dec {south:+.1f} to "
        f"{north:+.1f}) they are {own['mean']:.4f} and {own['sigma']:.4f}.",
    ]
