"""The radii of a finished run of the Gaia cones, against published ones and the sure members.

usage: python -m benchmarks.cone_radii results/<name> DATA [FIGURE.png]

DATA is as for benchmarks/cones.py, with Harris's and de Boer's radii in reference/.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from astropy.table import Table
from matplotlib.axes import Axes
from matplotlib.ticker import FormatStrFormatter

from benchmarks.cones import TUNING, read_cone
from skysieve.config.known_clusters import is_known, look_up
from skysieve.plots.style import BLUE, GREY, VERMILION, new_figure
from skysieve.storage import read_json
from skysieve.tails.king_result import Measured

# Each panel: our radius, the published column, and its label.
PANELS = (
    ("core", "harris_core", "Core radius, Harris (2010)"),
    ("half_number", "harris_half", "Half-light radius, Harris (2010)"),
    ("tidal", "harris_tidal", "Tidal radius, Harris (2010)"),
    ("tidal", "de_boer_tidal", "King tidal radius, de Boer et al. (2019)"),
)


def by_position(table: pd.DataFrame) -> pd.DataFrame:
    """The tables spell names differently, so a cluster's RA stands for it."""
    table = table[table.index.map(is_known)]
    table = table.set_axis([look_up(name)["ra"] for name in table.index])
    return table.where(table > 0)


def published_radii_pc(reference: Path) -> pd.DataFrame:
    names = ["name", "other_name", "mass", "harris_core", "harris_half", "harris_tidal"]
    harris = pd.read_csv(reference / "harris2010-radii-pc.txt", sep=r"\s+", skiprows=2, names=names)
    de_boer = pd.read_csv(reference / "deboer2019-radii-pc.csv", index_col="id")
    de_boer = by_position(de_boer[["kingtrunc"]]).rename(columns={"kingtrunc": "de_boer_tidal"})
    return by_position(harris.set_index("name")[names[3:]]).join(de_boer)


def measure(folder: Path, cone: Path) -> dict[str, object]:
    summary = read_json(folder / "summary.json")
    details = summary["structure"]["details"]
    row = {name: Measured(**details[f"{name}_radius_pc"]) for name, *_ in PANELS}
    if not (tidal := summary["king"]["tidal_radius_arcmin"]):
        return row
    theirs, ours = read_cone(cone).query("memberprob > 0.9"), Table.read(folder / "members.ecsv")
    return row | {
        "beyond_theirs": np.mean(60 * np.hypot(theirs["x"], theirs["y"]) > 1.1 * tidal),
        "beyond_ours": np.mean(ours["radius_arcmin"][ours["membership"] > 0.9] > 1.1 * tidal),
    }


def compare(found: pd.Series, published: pd.Series) -> str:
    found, published = found[published.notna()], published.dropna()
    value, lower, upper = (
        found.map(lambda each, key=key: getattr(each, key)).astype(float) / published
        for key in ("value", "lower_limit", "upper_limit")
    )
    low, median, high = value.quantile([0.16, 0.5, 0.84])
    wrong = found.index[(lower > 1) | (upper < 1)]
    return (
        f"{value.count()} values, at a median of {median:.2f} times theirs ({low:.2f} to "
        f"{high:.2f}); {(lower.notna() | upper.notna()).sum()} limits, of which {len(wrong)} "
        f"exclude theirs: {', '.join(wrong)}"
    )


def draw(axes: Axes, found: pd.Series, published: pd.Series) -> None:
    for key, theirs in published.dropna().items():
        ours, colour = found[key], GREY if key in TUNING else BLUE
        if ours.value:
            bars = abs(np.reshape(ours.interval, (2, 1)) - ours.value)
            axes.errorbar(theirs, ours.value, bars, fmt="o", color=colour, ms=3.5, lw=0.8)
        for limit, marker in ((ours.lower_limit, "^"), (ours.upper_limit, "v")):
            axes.plot(theirs, limit or np.nan, marker, color=colour, mfc="none", ms=4.5)
    axes.set(xscale="log", yscale="log")
    ends = min(axes.get_xlim() + axes.get_ylim()), max(axes.get_xlim() + axes.get_ylim())
    axes.plot(ends, ends, color=VERMILION, lw=0.7, zorder=0)
    axes.set(xlim=ends, ylim=ends)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FormatStrFormatter("%g"))


def main(results: Path, data: Path, picture: Path | None = None) -> None:
    published, rows = published_radii_pc(data / "reference"), {}
    for file in sorted(results.glob("clusters/*/tails/likelihood-ratio/summary.json")):
        key = file.parents[2].name
        rows[key] = measure(file.parent, data / "gaia" / "cones" / f"{key}.txt.gz")
        rows[key] |= published.reindex([look_up(key)["ra"]]).iloc[0].to_dict()
    table = pd.DataFrame.from_dict(rows, orient="index")
    shown = table.map(lambda each: each.describe("") if isinstance(each, Measured) else each)
    print(shown.to_string(float_format="{:.3g}".format).replace("not constrained", ""))
    beyond = table.filter(like="beyond")
    print(f"Most sure members beyond 1.1 tidal radii: {beyond.max().round(4).to_dict()}")
    figure = new_figure(8, 7)
    for axes, (ours, theirs, label) in zip(figure.subplots(2, 2).flat, PANELS, strict=True):
        print(f"{label}: {compare(table[ours], table[theirs])}")
        draw(axes, table[ours], table[theirs])
        axes.set(xlabel=f"{label} (pc)", ylabel=f"Our {ours.replace('_', '-')} radius (pc)")
    if picture:
        figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
