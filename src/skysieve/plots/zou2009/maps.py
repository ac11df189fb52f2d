"""Contours of the smoothed probability (the paper's Figures 8 and 9)."""

from collections.abc import Iterator
from math import erfc

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.contour import QuadContourSet

from skysieve.plots.sky import (
    Window,
    box_around,
    colour_bar,
    cropped,
    draw_border,
    map_figure,
    point_out_cluster,
    show_image,
    sky_axes,
)
from skysieve.plots.style import BLUE, PAGE_IN, CaptionedFigure, new_figure
from skysieve.tails.field import Field
from skysieve.tails.paper.maps import PaperMap
from skysieve.tails.paper.outline import Outline

HEIGHT_LABEL = "Height above the background (\N{GREEK SMALL LETTER SIGMA})"
_STEPS_SIGMA = np.array([0, 0.5, 1, 2, 4, 8])


def contour_figures(
    sky: PaperMap, outline: Outline, field: Field, faint_level_sigma: float
) -> Iterator[CaptionedFigure]:
    whole = box_around(sky.grid, np.isfinite(sky.probability))
    yield _faint_contours(sky, outline, field, faint_level_sigma, whole)
    yield _main_contours(sky, outline, whole)


def region_box(outline: Outline) -> Window:
    return box_around(outline.sky.grid, outline.region & np.isfinite(outline.sky.probability))


def show_footprint(axes: Axes, sky: PaperMap) -> None:
    """Paint the covered sky white on grey."""
    show_image(axes, sky.grid, sky.probability * 0, "Greys", vmin=0, vmax=1, interpolation="none")


def fill_contours(axes: Axes, sky: PaperMap, level_sigma: float, box: Window) -> QuadContourSet:
    # In a small field the cluster fills the map, far above the usual levels.
    stretch = 1 if sky.background.from_map else max(np.ceil(np.nanmax(sky.significance) / 10), 1)
    levels = level_sigma + stretch * _STEPS_SIGMA
    colours = mpl.colormaps["inferno_r"](np.linspace(0.15, 0.95, len(levels)))
    x, y, heights = cropped(sky.grid, sky.significance, box)
    contours = axes.contourf(
        x, y, heights, levels, colors=colours, extend="max", algorithm="serial"
    )
    contours.set_rasterized(True)
    return contours


def _noise_warning(level_sigma: float) -> str:
    share = erfc(level_sigma / 2**0.5) / 2
    return f"Noise alone puts {share:.1%} of the sky above this level, so a patch is no detection."


def _mark(axes: Axes, outline: Outline) -> None:
    draw_border(axes, outline.sky.grid, outline.region, "k", "dashed")
    point_out_cluster(axes)


def _faint_contours(
    sky: PaperMap, outline: Outline, field: Field, level: float, box: Window
) -> CaptionedFigure:
    figure, axes = map_figure(sky.grid, box)
    caption = f"The smoothed mean probability, from {level:g} sigma above the field's background."
    if np.isfinite(field.ebv).any():
        least, most = np.nanpercentile(field.ebv, [1, 99])
        dust = np.where(field.coverage > 0, field.ebv, np.nan)
        image = show_image(axes, field.grid, dust, "Blues", vmin=least, vmax=2 * most - least)
        image.set_interpolation("none")
        caption += (
            f" Behind it, deeper blue is more dust, from E(B-V) = {least:.2f} to {most:.2f} mag: "
            "distrust contours that follow it."
        )
    else:
        show_footprint(axes, sky)
    colour_bar(axes, fill_contours(axes, sky, level, box), HEIGHT_LABEL, format="%g")
    _mark(axes, outline)
    caption += (
        f" The dashed line bounds the region R0, and grey is not covered. {_noise_warning(level)}"
    )
    return CaptionedFigure("fig08_faint_contours", "Faint contours (Figure 8)", caption, figure)


def _main_contours(sky: PaperMap, outline: Outline, whole: Window) -> CaptionedFigure:
    boxes = whole, region_box(outline)
    aspects = [(y1 - y0) / (x1 - x0) for x0, x1, y0, y1 in boxes]
    widths = [1 / aspect for aspect in aspects]
    figure = new_figure(PAGE_IN, float(np.clip(5.4 / sum(widths), 1.4, 4)) + 0.9)
    layout = figure.add_gridspec(1, 2, width_ratios=widths)
    panels = [sky_axes(figure, sky.grid, layout[n], box) for n, box in enumerate(boxes)]
    titles = "(a) The whole field", "(b) R0, on its own background"
    for axes, box, each, title in zip(panels, boxes, (sky, outline.sky), titles, strict=True):
        axes.set_title(title, loc="left")
        show_footprint(axes, each)
        contours = fill_contours(axes, each, outline.level_sigma, box)
    _mark(panels[0], outline)
    draw_border(panels[1], sky.grid, outline.arm_pixels, BLUE)
    colour_bar(panels[1], contours, HEIGHT_LABEL, format="%g")
    caption = (
        f"The same map from {outline.level_sigma:g} sigma up. The patches that lead away from the "
        f"cluster, if any, are outlined in blue. {_noise_warning(outline.level_sigma)}"
    )
    return CaptionedFigure(
        "fig09_contours", "Contours, and the region R0 (Figure 9)", caption, figure
    )
