"""The catalogue itself, before any method."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from skysieve.arrays import Floats
from skysieve.catalog.stars import Stars
from skysieve.plots.sky import (
    HALO,
    box_around,
    colour_bar,
    map_figure,
    point_out_cluster,
    show_density,
    show_image,
)
from skysieve.plots.style import BLUE, GREY, SKY, VERMILION, CaptionedFigure, new_figure
from skysieve.sky.grid import block_sum
from skysieve.sky.regions import Box
from skysieve.sky.smoothing import gaussian, ratio
from skysieve.tails.field import Field
from skysieve.tails.structure.density_map import density_map

_LEAST_PIXELS_A_SIDE = 200
"""A map this wide is drawn in 6 arcmin bins."""
_INSET_HALF_DEG = 0.5
_MOST_NAMED = 12
# With more, a cluster's dots merge into one black disc.
_MOST_DOTS = 4000
_BANDWIDTH_MAG = 0.02
_RINGS = 30


def survey_figures(
    field: Field, near: Stars, catalog: Mapping[str, Any], regions: Mapping[str, Box]
) -> Iterator[CaptionedFigure]:
    """`catalog` is catalog.json. The dust and the concentrations are drawn if it has them."""
    yield _stars(field, near, catalog, regions)
    if np.isfinite(field.ebv).any():
        yield _dust(field)
    if catalog["concentration"]:
        yield _concentrations(catalog["concentration"], catalog["reference_band"])
    if field.has_cluster:
        yield _radial_counts(field, near)


def _binned_map(
    field: Field, totals: Floats, exposure: Floats, label: str, cmap: str
) -> tuple[Figure, Axes]:
    factor = 2 if max(field.grid.shape) >= _LEAST_PIXELS_A_SIDE else 1
    totals, exposure = block_sum(totals, factor), block_sum(exposure, factor)
    per_bin = field.field_density_deg2 * field.grid.pixel_area_deg2 * factor**2
    if per_bin < 1:  # Most bins would be empty, so about twenty stars are smoothed together.
        sigma = np.sqrt(20 / (4 * np.pi * per_bin))
        totals, exposure = gaussian(totals, sigma), gaussian(exposure, sigma) * (exposure > 0)
    image = ratio(totals, exposure)
    figure, axes = map_figure(field.grid, box_around(field.grid, field.coverage > 0))
    least, most = np.nanpercentile(image, [0.5, 99.7])
    limits = {"vmin": least, "vmax": most, "interpolation": "none"}
    shown = show_image(axes, field.grid.coarsened(factor), image, cmap, **limits)
    colour_bar(axes, shown, label, extend="max")
    if field.has_cluster:
        point_out_cluster(axes)
    return figure, axes


def _draw_region(axes: Axes, field: Field, name: str, box: Box, number: int) -> None:
    steps, ones = np.linspace(0, 1, 40), np.ones(40)
    ra = box.west + box.width * np.r_[steps, ones, steps[::-1], 0 * ones]
    dec = box.south + (box.north - box.south) * np.r_[0 * ones, steps, ones, steps[::-1]]
    x, y = field.projection.to_plane(ra, dec)
    axes.plot(x, y, color=VERMILION, linewidth=0.7, linestyle=("solid", "dashed")[number % 2])
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    x, y = x.clip(right, left), y.clip(bottom, top)
    if np.ptp(x) and np.ptp(y):
        place = (x.min() + x.max()) / 2, y.min() + 0.03 * (top - bottom)
        axes.text(*place, name, ha="center", va="bottom", path_effects=HALO, in_layout=False)


def _draw_stars(axes: Axes, field: Field, stars: Stars, size: float) -> None:
    dots = field.projection.to_plane(stars.ra, stars.dec)
    axes.plot(*dots, ".", color="k", ms=size, mew=0, rasterized=True)


def _draw_close_up(axes: Axes, field: Field, near: Stars) -> None:
    """Plot each star about the cluster, in the corner farthest from it."""
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    side = 0.32 * min(left - right, top - bottom)
    margin = side / 16
    x = left - margin - side if left > -right else right + margin
    y = top - margin - side if top > -bottom else bottom + margin
    inset = axes.inset_axes((x, y, side, side), transform=axes.transData)
    _draw_stars(inset, field, near, size=0.7)
    ends = np.array([-_INSET_HALF_DEG, _INSET_HALF_DEG])
    inset.set(xlim=-ends, ylim=ends, xticks=[], yticks=[])


def _stars(
    field: Field, near: Stars, catalog: Mapping[str, Any], regions: Mapping[str, Box]
) -> CaptionedFigure:
    if field.reach_deg < field.core_reach_deg:  # `near` is all of it.
        core = field.core_grid
        figure, axes = map_figure(core, box_around(core, field.core_coverage > 0))
        if len(near) > _MOST_DOTS:
            sky = density_map(field, *core.projection.to_plane(near.ra, near.dec), field.reach_deg)
            show_density(axes, sky.grid, sky.values)
        else:
            covered = np.where(field.core_coverage > 0, 0, np.nan)
            show_image(axes, core, covered, "Greys", vmin=0, vmax=1, interpolation="none")
            _draw_stars(axes, field, near, size=float(np.clip(90 / len(near) ** 0.5, 0.7, 3)))
    else:
        area = field.coverage * field.grid.pixel_area_deg2
        figure, axes = _binned_map(field, field.counts, area, "Stars (deg$^{-2}$)", "cividis")
    bright, faint = catalog["magnitude_range"]
    caption = (
        f"The {catalog['stars']:,} stars with {bright:g} < {catalog['reference_band']} < "
        f"{faint:g} that passed the cuts. Grey is not covered."
    )
    for other in field.overdensities:
        x, y = map(float, field.projection.to_plane(other.ra, other.dec))
        axes.add_artist(Circle((x, y), other.radius_deg, fill=False, color=SKY, linewidth=0.7))
    if field.overdensities:
        caption += " Blue circles mark other overdensities, which are masked."
    if 1 < len(regions) <= _MOST_NAMED:
        for number, (name, box) in enumerate(regions.items()):
            _draw_region(axes, field, name, box, number)
        caption += " Orange lines bound the regions."
    if field.has_cluster and min(field.grid.shape) * field.grid.pixel_deg > 8 * _INSET_HALF_DEG:
        _draw_close_up(axes, field, near)
        caption += (
            f" The inset shows each star in the {2 * _INSET_HALF_DEG:g} deg about the cluster."
        )
    return CaptionedFigure("stars", "The stars", caption, figure)


def _dust(field: Field) -> CaptionedFigure:
    stars = field.counts * np.isfinite(field.ebv)
    label = "E(B\N{MINUS SIGN}V) (mag)"
    figure, _ = _binned_map(field, np.nan_to_num(field.ebv) * stars, stars, label, "magma_r")
    caption = (
        f"Interstellar reddening, which averages {np.nanmean(field.ebv):.3f} mag and ranges from "
        f"{np.nanmin(field.ebv):.3f} to {np.nanmax(field.ebv):.3f}. Distrust any tail that follows "
        "a feature of this map."
    )
    return CaptionedFigure("dust", "Dust", caption, figure)


def _concentrations(histograms: Mapping[str, Any], band: str) -> CaptionedFigure:
    figure = new_figure()
    axes = figure.add_subplot()
    edges = np.array(histograms["edges"])
    step = edges[1] - edges[0]
    for kind, label, style in (("star", "Stars", "solid"), ("galaxy", "Galaxies", "dashed")):
        if any(histograms[kind]):
            density = gaussian(np.array(histograms[kind], float), _BANDWIDTH_MAG / step)
            axes.plot(edges[1:] - step / 2, density / density.max(), linestyle=style, label=label)
    caption = (
        "PSF minus exponential magnitude for the sources that the catalogue calls stars and "
        f"galaxies, smoothed by {_BANDWIDTH_MAG:g} mag. Point sources gather at 0."
    )
    if histograms["limit"] is not None:
        axes.axvline(histograms["limit"], color="k", linewidth=0.7, linestyle="dotted", label="Cut")
        caption += " Only stars to the left of the cut are kept."
    axes.set(xlim=(-0.25, 1.5), ylim=(0, 1.08), ylabel="Density, relative to its peak")
    axes.set_xlabel(rf"{band}$_\mathregular{{psf}}$ $-$ {band}$_\mathregular{{exp}}$ (mag)")
    axes.legend(loc="upper right")
    return CaptionedFigure("concentration", "Stars and galaxies", caption, figure)


def _radial_counts(field: Field, near: Stars) -> CaptionedFigure:
    radii = field.projection.distance_deg(near.ra, near.dec)
    edges = np.linspace(0, min(radii.max(), 4 * field.candidate_radius_deg), _RINGS + 1)
    counts, areas = np.histogram(radii, edges)[0], field.annulus_areas_deg2(edges)
    shown = (counts > 0) & (areas > 0.05 * np.pi * np.diff(edges**2))
    counts, areas, middles = counts[shown], areas[shown], (edges[1:] - edges[1] / 2)[shown]
    figure = new_figure()
    axes = figure.add_subplot()
    axes.errorbar(middles, counts / areas, np.sqrt(counts) / areas, fmt="o-", color=BLUE, lw=0.8)
    axes.axhline(field.field_density_deg2, color=GREY, linestyle="dotted", label="Field")
    radius = field.candidate_radius_deg
    axes.axvline(radius, color=VERMILION, linestyle="dashed", label=f"Candidates: {radius:g} deg")
    axes.set(xlabel="Distance from the cluster (deg)", ylabel="Stars (deg$^{-2}$)", yscale="log")
    axes.set_xlim(0, edges[-1])
    axes.legend(loc="upper right")
    caption = (
        "All stars, per square degree of covered sky, in rings about the cluster. Those inside "
        "the dashed line are the candidates that the methods learn from."
    )
    return CaptionedFigure("radial-counts", "Counts about the cluster", caption, figure)
