"""Surface density and luminosity functions (the paper's Figures 10 and 12)."""

from collections.abc import Iterator

import numpy as np
from astropy.table import Table
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from skysieve.plots.sky import box_around, colour_bar, draw_border, show_image, sky_axes
from skysieve.plots.style import BLUE, GREEN, GREY, PAGE_IN, VERMILION, CaptionedFigure, new_figure
from skysieve.plots.zou2009.maps import show_footprint
from skysieve.tails.paper.outline import BOTH_TAILS, CLUSTER, Outline

_DENSITY_LABEL = "Surface density (deg$^{-2}$)"
_ARM_STYLES = ((BLUE, "o"), (VERMILION, "s"))


def _map_and_graph(outline: Outline, titles: tuple[str, str]) -> tuple[Figure, Axes, Axes]:
    grid = outline.sky.grid
    figure = new_figure(PAGE_IN, 3.0)
    layout = figure.add_gridspec(1, 2, width_ratios=(1.15, 1))
    near = grid.radii_deg() <= max(outline.inner_radius_deg, grid.pixel_deg)
    sky = sky_axes(figure, grid, layout[0], box_around(grid, outline.kept | near, margin_deg=0.6))
    graph = figure.add_subplot(layout[1])
    show_footprint(sky, outline.sky)
    sky.set_title(titles[0], loc="left")
    graph.set_title(titles[1], loc="left")
    return figure, sky, graph


def density_figures(outline: Outline, profiles: Table, clumps: Table) -> Iterator[CaptionedFigure]:
    figure, sky, graph = _map_and_graph(outline, ("(a) Inside the contour", "(b) Profiles"))
    grid, floor = outline.sky.grid, profiles.meta["field_surface_density"]
    if outline.kept.any():
        density = np.where(outline.kept, outline.sky.surface_density_deg2, np.nan)
        # The cluster saturates, so that the arms' structure shows.
        most = density[outline.arm_pixels if outline.arms else outline.kept].max()
        limits = {"vmin": min(floor, np.nanmin(density)), "vmax": most, "interpolation": "none"}
        image = show_image(sky, grid, density, "viridis", **limits)
        image.set_cmap(image.cmap.with_extremes(bad="none"))
        colour_bar(sky, image, _DENSITY_LABEL, extend="max")
    peaks = grid.projection.to_plane(clumps["ra"].value, clumps["dec"].value)
    sky.plot(*peaks, "+", color="k", ms=5, mew=0.8)
    step = profiles.meta["step_deg"]
    for name, (colour, marker) in zip(dict.fromkeys(profiles["tail"]), _ARM_STYLES, strict=False):
        rows = profiles[profiles["tail"] == name]
        radii, values = rows["radius"].value, rows["surface_density"].value
        gaps = np.flatnonzero(np.diff(radii) > 1.5 * max(step, grid.pixel_deg)) + 1
        line = np.insert(radii, gaps, np.nan), np.insert(values, gaps, np.nan)
        graph.plot(*line, color=colour, marker=marker, ms=1.8, label=name.capitalize())
    graph.axhline(floor, color=GREY, linestyle="dashed", label="Field")
    graph.set(xlabel="Distance from the cluster (deg)", ylabel=_DENSITY_LABEL, xlim=(0, None))
    if graph.get_ylim()[1] > 10 * floor > 0:
        graph.set_yscale("log")
    graph.legend(loc="upper right")
    caption = (
        "Smoothed probability times the density of stars, kept only for the cluster and the "
        "contours that lead away from it. The field's share (dashed) is not subtracted. Crosses "
        "mark local maxima; noise makes such peaks in a smooth tail too."
    )
    yield CaptionedFigure("fig10_surface_density", "Surface density (Figure 10)", caption, figure)


def luminosity_figures(outline: Outline, functions: Table, band: str) -> Iterator[CaptionedFigure]:
    titles = "(a) Where stars are counted", "(b) Luminosity functions"
    figure, sky, graph = _map_and_graph(outline, titles)
    meta = functions.meta
    sky.add_patch(Circle((0, 0), meta["cluster_radius_arcmin"] / 60, fill=False, zorder=3))
    styles = {CLUSTER: ("k", "D"), BOTH_TAILS: (GREEN, "^")}
    for arm, style in zip(outline.arms, _ARM_STYLES, strict=False):
        draw_border(sky, outline.sky.grid, arm.pixels, style[0])
        styles[arm.name] = style
    graph.axvspan(*meta["match_mag"], color="0.93")
    rows = functions[:0]
    for name in dict.fromkeys(functions["region"]):
        rows = functions[(functions["region"] == name) & (functions["stars"] > 0)]
        if len(rows) and rows["scale"][0] > 0:
            (colour, marker), scale, stars = styles[name], rows["scale"][0], rows["stars"].value
            factor = "" if name == CLUSTER else f" \N{MULTIPLICATION SIGN} {scale:.2f}"
            points = rows["magnitude"].value, scale * stars, scale * np.sqrt(stars)
            label = name.capitalize() + factor
            graph.errorbar(*points, label=label, color=colour, marker=marker, ms=2.2, lw=0.7)
    if outline.arms and len(rows):
        field = rows["scale"].value * rows["expected_field_stars"].value
        graph.plot(
            rows["magnitude"].value, field, "--", color=GREY, label=f"Field, in {rows['region'][0]}"
        )
    graph.set(xlabel=f"{band} (mag)", ylabel=f"Stars per {meta['bin_mag']:g} mag")
    if graph.containers:
        graph.set_yscale("log")
        graph.set_ylim(bottom=max(graph.get_ylim()[0], 0.5))
        graph.legend()
    caption = (
        f"Stars with a probability above {meta['min_probability']:g} in the cluster's circle and "
        "inside the contours, rescaled to agree in the shaded range. As in the paper, field stars "
        "are not subtracted; the dashed line is the number of them expected inside the contours."
    )
    yield CaptionedFigure("fig12_luminosity", "Luminosity functions (Figure 12)", caption, figure)
