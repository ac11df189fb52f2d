"""The architecture search (the paper's Figure 6) and the robustness study (its section 4.3)."""

from collections.abc import Iterator, Mapping

import numpy as np
from astropy.table import Table

from skysieve.plots.sky import draw_border, sky_axes
from skysieve.plots.style import BLUE, GREY, PAGE_IN, VERMILION, CaptionedFigure, new_figure
from skysieve.plots.zou2009.maps import HEIGHT_LABEL, fill_contours, region_box, show_footprint
from skysieve.tails.paper.outline import Outline

_COLUMNS = 4
_CURVES = (
    ("training", "Training", BLUE, "o-"),
    ("test", "Test (stopping)", GREY, "s:"),
    ("unseen", "Unseen stars", VERMILION, "^--"),
)


def search_figures(table: Table) -> Iterator[CaptionedFigure]:
    figure = new_figure(PAGE_IN, 2.9)
    groups = table.group_by("first_layer").groups
    panels = figure.subplots(1, len(groups), sharey=True, squeeze=False)[0]
    for axes, rows in zip(panels, groups, strict=True):
        places = np.arange(len(rows))
        for name, label, colour, style in _CURVES:
            errors = np.nan_to_num(rows[f"{name}_mse_scatter"] / np.sqrt(rows["repeats"]))
            values = rows[f"{name}_mse"]
            axes.errorbar(places, values, errors, fmt=style, color=colour, label=label, lw=0.9)
        axes.axhline(table["unseen_mse"].min(), color="k", linewidth=0.4)
        axes.set_xticks(places, [str(width or "none") for width in rows["second_layer"]], size=7)
        axes.set(title=f"First layer: {rows['first_layer'][0]}", xlim=(-0.6, len(rows) - 0.4))
    panels[0].set_ylabel("Mean squared error")
    figure.supxlabel("Neurons in the second hidden layer", size="medium")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper left", ncols=3)
    caption = (
        f"Mean errors of {table['repeats'][0]} networks of each architecture, with their standard "
        "errors. Choose by the unseen stars, which neither trained nor stopped a network: the "
        "smallest network near the thin line, their least error, is enough."
    )
    yield CaptionedFigure("fig06_architectures", "Architecture search (Figure 6)", caption, figure)


def robustness_figures(outlines: Mapping[str, Outline]) -> Iterator[CaptionedFigure]:
    """The first outline is the run's own."""
    x0, x1, y0, y1 = box = region_box(next(iter(outlines.values())))
    rows = -(-len(outlines) // _COLUMNS)
    height = float(np.clip(1.45 * (y1 - y0) / (x1 - x0), 0.6, 2))
    figure = new_figure(PAGE_IN, rows * (height + 0.3) + 0.5)
    layout = figure.add_gridspec(rows, _COLUMNS)
    for number, (label, outline) in enumerate(outlines.items()):
        lowest, leftmost = number + _COLUMNS >= len(outlines), number % _COLUMNS == 0
        axes = sky_axes(figure, outline.sky.grid, layout[number], box, lowest, leftmost)
        show_footprint(axes, outline.sky)
        contours = fill_contours(axes, outline.sky, outline.level_sigma, box)
        draw_border(axes, outline.sky.grid, outline.arm_pixels, BLUE)
        axes.set_title(label, size="small")
    figure.colorbar(contours, ax=figure.axes, label=HEIGHT_LABEL, format="%g", shrink=0.6)
    caption = (
        "The contours in R0 with one choice changed at a time. Trust only features that persist. "
        "All panels show the same stars, so a chance clump of them persists too."
    )
    yield CaptionedFigure("robustness", "Robustness of the contours (section 4.3)", caption, figure)
