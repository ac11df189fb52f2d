"""The training stars and the networks' output ratio (the paper's Figures 5 and 7)."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from skysieve.catalog.stars import Stars
from skysieve.config.zou2009 import DiagramSettings, TurnoffBox
from skysieve.plots.style import BLUE, GREY, PAGE_IN, VERMILION, CaptionedFigure, new_figure
from skysieve.tails.paper.diagrams import enclosed, place
from skysieve.tails.sample import Sample

_MOST_DOTS = 10_000


def training_figures(stars: Sample, summary: Mapping[str, Any]) -> Iterator[CaptionedFigure]:
    """`stars` holds the candidates and the drawn field; `summary` is training.json."""
    diagrams = tuple(map(DiagramSettings.model_validate, summary["diagrams"]))
    box = TurnoffBox.model_validate(summary["turnoff_box"])
    if diagrams:
        yield _diagrams(stars, diagrams, box)
    else:
        yield _magnitudes(stars, box, summary)
    yield _output_ratio(summary)


def _dots(axes: Axes, stars: Stars, diagram: DiagramSettings, colour: str, label: str) -> None:
    colours, mags = place(stars[:_MOST_DOTS], diagram).T
    axes.plot(colours, mags, ".", ms=2, mew=0, color=colour, label=label, rasterized=True)


def _frame(axes: Axes, stars: Stars, diagram: DiagramSettings, title: str) -> None:
    colours, mags = place(stars, diagram).T
    blue, red = np.percentile(colours, [0.3, 99])
    axes.set(xlim=(blue - 0.15, red + 0.1), ylim=(mags.max() + 0.7, mags.min() - 1.6))
    axes.set(xlabel=" \N{MINUS SIGN} ".join(diagram.colour) + " (mag)")
    axes.set(ylabel=f"{diagram.magnitude} (mag)")
    axes.locator_params(nbins=6)
    axes.set_title(title, loc="left")
    axes.legend(loc="upper right", markerscale=3, handletextpad=0.2, handlelength=1.2, ncols=3)


def _diagrams(
    stars: Sample, diagrams: tuple[DiagramSettings, ...], box: TurnoffBox
) -> CaptionedFigure:
    inside = enclosed(stars.near, diagrams)
    count = len(diagrams) + 2
    columns = 2 if count == 4 else 3
    rows = -(-count // columns)
    figure = new_figure(PAGE_IN, 2.8 * rows)
    *panels, field_axes, both_axes = (
        figure.add_subplot(rows, columns, k + 1) for k in range(count)
    )
    letters = iter("abcdefgh")
    for axes, diagram in zip(panels, diagrams, strict=True):
        _dots(axes, stars.near[~inside], diagram, GREY, "Left out")
        _dots(axes, stars.near[inside], diagram, BLUE, "Cluster")
        for polygon in diagram.polygons or ():
            axes.fill(*np.transpose(polygon), fill=False, edgecolor=VERMILION, linewidth=0.8)
        _frame(axes, stars.near, diagram, f"({next(letters)}) Candidates")
    for axes in (field_axes, both_axes):
        _dots(axes, stars.field, diagrams[0], GREY, "Field")
    _dots(both_axes, stars.near[inside], diagrams[0], BLUE, "Cluster")
    (blue, red), (bright, faint) = box.colour, box.magnitude
    both_axes.add_patch(
        Rectangle((blue, bright), red - blue, faint - bright, fill=False, edgecolor="k", zorder=3)
    )
    _frame(field_axes, stars.near, diagrams[0], f"({next(letters)}) Field stars")
    _frame(both_axes, stars.near, diagrams[0], f"({next(letters)}) Training and test set")
    caption = (
        "Candidates inside the orange enclosures of every diagram are the cluster stars that the "
        "networks learn from (blue); they should trace one sequence. Field stars are drawn until "
        "the black box holds as many of them as of cluster stars."
    )
    return CaptionedFigure("fig05_training_set", "Training stars (Figure 5)", caption, figure)


def _magnitudes(stars: Sample, box: TurnoffBox, summary: Mapping[str, Any]) -> CaptionedFigure:
    figure = new_figure()
    axes = figure.add_subplot()
    edges = np.histogram_bin_edges(np.concatenate([stars.near.cut_mag, stars.field.cut_mag]), 24)
    axes.axvspan(*box.magnitude, color="0.92", label="Balanced range")
    field = np.histogram(stars.field.cut_mag, edges)[0] * summary["field_weight"]
    axes.stairs(field, edges, color=GREY, linestyle="dashed", label="Field")
    axes.stairs(np.histogram(stars.near.cut_mag, edges)[0], edges, color=BLUE, label="Cluster")
    axes.set(xlabel=f"{summary['reference_band']} (mag)", ylabel="Training stars per bin")
    axes.legend(loc="upper left")
    caption = (
        "Without a colour, the networks learn only how the candidates' magnitudes differ from the "
        "field's. Field stars are drawn until the shaded range holds equal numbers of both."
    )
    return CaptionedFigure("fig05_training_set", "Training stars (Figure 5)", caption, figure)


def _output_ratio(summary: Mapping[str, Any]) -> CaptionedFigure:
    figure = new_figure()
    axes = figure.add_subplot()
    mags, ratios, errors = (
        [row[name] for row in summary["output_ratios"]] for name in ("magnitude", "ratio", "error")
    )
    axes.errorbar(mags, ratios, errors, fmt="o-", elinewidth=0.7)
    axes.axvline(summary["faint_limit_mag"], color=VERMILION, ls="dashed", label="Limit of the map")
    axes.set(xlabel=f"{summary['reference_band']} (mag)", ylabel="Mean output, field / cluster")
    axes.set_ylim(bottom=0)
    axes.legend()
    caption = (
        "The networks' mean output for field stars over that for cluster stars: 0 is a perfect "
        "separation and 1 is none. Each star is scored by a network that never saw it."
    )
    if len(summary["bands"]) == 1:
        caption += " With one band, stars of equal magnitude look alike, so the ratio stays near 1."
    return CaptionedFigure(
        "fig07_output_ratio", "Separation by magnitude (Figure 7)", caption, figure
    )
