"""The tails along their length, and their stars in colour and magnitude."""

from collections.abc import Iterator
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy.ndimage import map_coordinates

from skysieve.arrays import Floats
from skysieve.catalog.stars import colour_name
from skysieve.plots.style import (
    BLUE,
    GREY,
    NO_DATA,
    PAGE_IN,
    VERMILION,
    CaptionedFigure,
    new_figure,
)
from skysieve.tails.diagram import Diagram
from skysieve.tails.members import Diagrams
from skysieve.tails.tail import Tail, Tracing
from skysieve.tails.tracing.excess import Excess


def _straightened(axes: Axes, tail: Tail, side: int, excess: Excess, sigma: Floats) -> Any:
    reach = max(6 * tail.width_deg.value, 0.5)
    along = np.linspace(0, tail.track.length_deg + 0.5, 300)
    across = np.linspace(-reach, reach, 80)
    x, y = tail.track.at(*np.meshgrid(along, side * across))
    return axes.imshow(
        map_coordinates(sigma, excess.grid.to_pixels(x, y), order=1, cval=np.nan),
        cmap=mpl.colormaps["RdBu_r"].with_extremes(bad=NO_DATA),
        extent=(0, side * along[-1], -reach, reach),
        vmin=-6,
        vmax=6,
        aspect="auto",
    )


def profile_figures(method: str, tracing: Tracing, excess: Excess) -> Iterator[CaptionedFigure]:
    if not tracing.tails:
        return
    figure = new_figure(PAGE_IN, 4.8)
    top, middle, bottom = figure.subplots(3, sharex=True, height_ratios=(1.1, 1.3, 0.9))
    sigma = excess.significance(max(min(t.width_deg.value for t in tracing.tails), 0.05))
    eastern = max(tracing.tails, key=lambda tail: tail.track.x.mean())
    ends = [0.0]
    for tail, colour in zip(tracing.tails, (BLUE, VERMILION), strict=False):
        side = -1 if tail is eastern else 1  # East stays on the left.
        image = _straightened(top, tail, side, excess, sigma)
        ends.append(side * (tail.track.length_deg + 0.5))
        places = [side * each.distance_deg for each in tail.bins]
        densities = [each.linear_density for each in tail.bins]
        values, errors = [d.value for d in densities], [d.error for d in densities]
        middle.errorbar(places, values, errors, fmt="o", color=colour, label=f"{tail.name} tail")
        width = np.array([each.width_deg.value for each in tail.bins])
        error = np.array([each.width_deg.error for each in tail.bins])
        bottom.step(places, width, where="mid", color=colour, marker="." if len(places) < 2 else "")
        bottom.fill_between(
            places, width - error, width + error, step="mid", color=colour, alpha=0.25, lw=0
        )
        for feature in tail.features:
            middle.axvline(side * feature.distance_deg, color=GREY, linestyle=":", linewidth=0.8)
            middle.text(
                side * feature.distance_deg, 0.97, f" {feature.kind}", rotation=90, size="small",
                transform=middle.get_xaxis_transform(), va="top", ha="right", color=GREY,
            )  # fmt: skip
    figure.colorbar(
        image, ax=top, pad=0.01, ticks=(-6, -3, 0, 3, 6), label=r"Significance ($\sigma$)"
    )
    top.set(ylabel="Across track (deg)", xlim=(min(ends), max(ends)), facecolor=NO_DATA)
    middle.axhline(0, color=GREY, linewidth=0.5)
    middle.set_ylabel(r"Linear density (deg$^{-1}$)")
    middle.legend(loc="lower center", bbox_to_anchor=(0.5, 0.98), ncols=2)
    start = "middle seed" if tracing.seeds else "cluster"
    bottom.set(xlabel=f"Distance from the {start} along the track (deg)", ylabel="Width (deg)")
    bottom.set_ylim(bottom=0)
    bottom.xaxis.set_major_formatter(lambda value, _: f"{abs(value):g}")
    yield CaptionedFigure(
        "profiles",
        f"Along the tails ({method})",
        "Top: the significance map, straightened along each track; grey is not covered. Middle: "
        "stars per degree, with 68% errors; holes have no point, and dotted lines mark clumps and "
        "gaps that a smooth tail would rarely show. Bottom: the Gaussian width, with its 68% band."
        + " Both are smooth fits, so neighbouring points share their errors."
        * tracing.star_by_star,
        figure,
    )


def _show_diagram(axes: Axes, diagram: Diagram, density: Floats, difference: bool) -> None:
    faintest = diagram.brightest + diagram.magnitudes * diagram.magnitude_step
    if not diagram.colours:
        edges = np.linspace(diagram.brightest, faintest, diagram.magnitudes + 1)
        axes.stairs(density[:, 0], edges, orientation="horizontal", color=BLUE)
        axes.axvline(0, color=GREY, linewidth=0.5)
        axes.set(xlabel=r"Stars (deg$^{-2}$ per bin)", ylim=(faintest, diagram.brightest))
        return
    density = density[:, :-1]
    top = np.quantile(np.abs(density), 0.998) or 1
    reddest = diagram.bluest + diagram.colours * diagram.colour_step
    image = axes.imshow(
        density,
        cmap="RdBu_r" if difference else "Greys",
        vmin=-top if difference else 0,
        vmax=top,
        extent=(diagram.bluest, reddest, faintest, diagram.brightest),
        origin="upper",
        aspect="auto",
    )
    label = r"Stars (deg$^{-2}$ per cell)"
    axes.figure.colorbar(image, ax=axes, location="bottom", label=label, ticks=MaxNLocator(3))
    colour = colour_name(diagram.blue, diagram.red).replace(" - ", " \N{MINUS SIGN} ")
    axes.set_xlabel(f"{colour} (mag)", parse_math=False)


def diagram_figures(method: str, diagrams: Diagrams) -> Iterator[CaptionedFigure]:
    density = {
        place: counts / diagrams.areas_deg2[place]
        for place, counts in diagrams.counts.items()
        if diagrams.areas_deg2[place] > 0
    }
    panels, caption = {}, ""
    if "cluster" in density:
        panels["Cluster minus field"] = density["cluster"] - density["field"]
        caption = "Left: the candidates less the field, which shows the cluster's sequence. "
    if "stream" in density and "control" in density:
        panels["On the tails"], panels["Control"] = density["stream"], density["control"]
        panels["Tails minus control"] = density["stream"] - density["control"]
        caption += (
            "All stars within 1.5 widths of the tracks, those in control strips on either "
            "side, and the difference. If the tails' motions are known, only stars that share them "
            "are counted. No weights are used. A real tail shows a sequence."
        )
    else:
        panels["Field"] = density["field"]
        caption += "Right: the field."
    figure = new_figure(PAGE_IN * (1 + len(panels)) / 5, 3.4)
    row = figure.subplots(1, len(panels), sharey=True)
    for axes, (title, values) in zip(row, panels.items(), strict=True):
        _show_diagram(axes, diagrams.diagram, values, "minus" in title)
        axes.set_title(title)
    row[0].set_ylabel(f"{diagrams.diagram.band} (mag)", parse_math=False)
    yield CaptionedFigure("diagrams", f"Colour-magnitude diagrams ({method})", caption, figure)
