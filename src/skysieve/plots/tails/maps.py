"""Significance maps, and the maps of dust and field density that would reveal an artefact."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.patches import Circle

from skysieve.arrays import Floats
from skysieve.plots.sky import Window, colour_bar, extent, show_image, sky_axes
from skysieve.plots.style import PAGE_IN, CaptionedFigure, new_figure
from skysieve.plots.tails.debris import ORBIT_CAPTION, draw_orbit
from skysieve.sky.grid import Grid
from skysieve.sky.smoothing import gaussian, ratio, weighted_gaussian
from skysieve.tails.field import Field
from skysieve.tails.tail import Tracing

_COLOUR_LIMIT_SIGMA = 6
_SIGMA_LABEL = r"Significance ($\sigma$)"

Map = tuple[Grid, Floats]


def _close_up(field: Field, *tracings: Tracing) -> Window:
    """Frame the tails with sky around them, or the cluster's surroundings if there are none."""
    tracks = [tail.track for tracing in tracings for tail in tracing.tails]
    x, y = (np.concatenate([[0], *(getattr(each, axis) for each in tracks)]) for axis in "xy")
    margin = 2.5 if tracks else 6 if field.has_cluster else field.reach_deg
    x0, x1, y0, y1 = extent(field.grid)
    wide = max(margin, (1.5 * (np.ptp(y) + 2 * margin) - np.ptp(x)) / 2)
    return (
        max(x.min() - wide, x0),
        min(x.max() + wide, x1),
        max(y.min() - margin, y0),
        min(y.max() + margin, y1),
    )


def _height_in(box: Window, width_in: float) -> float:
    return width_in * float(np.clip((box[3] - box[2]) / (box[1] - box[0]), 0.3, 1.1))


def _show_significance(axes: Axes, sky: Map, tracing: Tracing) -> AxesImage:
    image = show_image(axes, *sky, "RdBu_r", vmin=-_COLOUR_LIMIT_SIGMA, vmax=_COLOUR_LIMIT_SIGMA)
    for tail in tracing.tails:
        # Lines on either side leave the tail itself in view.
        along = np.linspace(tail.start_deg, tail.track.length_deg, 80)
        for side in (-2.5, 2.5):
            axes.plot(*tail.track.at(along, side * tail.width_deg.value), "k--", linewidth=0.6)
    if tracing.seeds is None:
        axes.plot(0, 0, "+", color="white", markersize=6)
    return image


def map_figures(method: str, sky: Map, field: Field, tracing: Tracing) -> Iterator[CaptionedFigure]:
    if not tracing.searched:
        return
    box = _close_up(field, tracing)
    figure = new_figure(PAGE_IN, _height_in(box, 0.8 * PAGE_IN) + 0.7)
    axes = sky_axes(figure, field.grid, box=box)
    image = _show_significance(axes, sky, tracing)
    axes.add_patch(Circle((0, 0), field.cluster_radius_deg, fill=False, color="white", lw=0.6))
    colour_bar(axes, image, _SIGMA_LABEL, extend="both")
    if tracing.orbit:
        draw_orbit(axes, field, tracing.orbit)
    yield CaptionedFigure(
        "significance",
        f"Significance map ({method})",
        "The smoothed excess of member-like stars over the background. A circle is the cluster, "
        "and dashed lines run 2.5 widths to either side of each tail that was found. Grey is sky "
        "that is not covered, or is masked. Noise alone gives scattered spots of 2 to 4 sigma."
        + ORBIT_CAPTION
        * bool(tracing.orbit),
        figure,
    )


def artefact_figures(sky: Map, field: Field, tracing: Tracing) -> Iterator[CaptionedFigure]:
    if not tracing.searched:
        return
    grid, sigma = field.grid, field.usual_smoothing_deg / field.grid.pixel_deg
    covered = np.where(field.coverage > 0, 1, np.nan)
    density = ratio(gaussian(field.counts, sigma), gaussian(field.coverage, sigma)) * covered
    panels = [(density / grid.pixel_area_deg2, "cividis", r"All stars (deg$^{-2}$)")]
    if (known := np.isfinite(field.ebv)).any():
        dust = weighted_gaussian(field.ebv, known.astype(float), 1) * covered
        panels.append((dust, "YlOrBr", r"$E(B-V)$ (mag)"))
    rows = len(panels) + 1
    figure = new_figure(PAGE_IN * 0.8, rows * (min(_height_in(extent(grid), 4.4), 2.6) + 0.45))
    layout = figure.add_gridspec(rows)
    axes = sky_axes(figure, grid, layout[0])
    images = [(axes, _show_significance(axes, sky, tracing), _SIGMA_LABEL)]
    for row, (values, colours, label) in enumerate(panels, start=1):
        axes = sky_axes(figure, grid, layout[row])
        low, high = np.nanquantile(values, [0.01, 0.99])
        images.append((axes, show_image(axes, grid, values, colours, vmin=low, vmax=high), label))
        for tail in tracing.tails:
            axes.plot(tail.track.x, tail.track.y, "--", color="black" if row > 1 else "white")
    for axes, image, label in images:
        colour_bar(axes, image, label)
    yield CaptionedFigure(
        "artefacts",
        "The whole field, beside what could fake a tail",
        "Top: the significance map. Below: the density of all stars"
        + (" and the dust" if len(panels) > 1 else " (the catalogue gives no dust)")
        + ", with the traced tracks. Distrust a feature that follows a dust lane, a survey "
        "stripe or an edge.",
        figure,
    )


def comparison_figures(
    maps: Mapping[str, Map], field: Field, tracings: Mapping[str, Tracing]
) -> Iterator[CaptionedFigure]:
    if not any(tracing.searched for tracing in tracings.values()):
        return
    box = _close_up(field, *tracings.values())
    figure = new_figure(PAGE_IN, _height_in(box, 0.82 * PAGE_IN / len(maps)) + 0.85)
    layout = figure.add_gridspec(1, len(maps))
    for column, (method, sky) in enumerate(maps.items()):
        axes = sky_axes(figure, field.grid, layout[column], box, label_dec=column == 0)
        image = _show_significance(axes, sky, tracings[method])
        axes.set_title(method)
    colour_bar(axes, image, _SIGMA_LABEL, width=0.05, extend="both")
    yield CaptionedFigure(
        "methods",
        "The methods on one scale",
        "Each method's map, in units of its own noise and on the same colour scale. The more "
        "sensitive a method, the redder the tails against the same mottled field.",
        figure,
    )
