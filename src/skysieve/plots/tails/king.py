"""The cluster's radial profile with its King fit, and its map."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter
from scipy.special import gammaincinv

from skysieve.arrays import Floats
from skysieve.plots.sky import HALO, box_around, map_figure, show_density
from skysieve.plots.style import BLUE, GREEN, GREY, SKY, VERMILION, CaptionedFigure, new_figure
from skysieve.sky.grid import Grid
from skysieve.tails.king_result import KingModel, KingResult


def king_figures(king: KingResult) -> Iterator[CaptionedFigure]:
    figure = new_figure(height_in=3.6)
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(4, 1))
    top.set(xscale="log", yscale="log", ylabel=r"Surface density (arcmin$^{-2}$)")
    bottom.set(xlabel="Radius (arcmin)", ylabel=r"Residual ($\sigma$)")
    if np.any(king.profile["stars"]):
        _draw_counts(top, king)
        if king.curve:
            _draw_model(top, bottom, king, king.curve)
        top.legend(loc="lower left", bbox_to_anchor=(0, 0.1), handlelength=1.6, labelspacing=0.3)
        bottom.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        bottom.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        bottom.xaxis.set_minor_formatter(NullFormatter())
    caption = (
        f"The surface density of {king.selection}, over the sky that the catalogue covers, with "
        "68% Poisson intervals. Triangles are upper limits for empty annuli, and open points were "
        "not fitted. The solid curve is the whole fit, and the lower panel shows each annulus's "
        "departure from it. Shaded bars are the 68% intervals of the radii that were measured. "
        f"Core radius: {king.core.describe()}. Tidal radius: {king.tidal.describe()}."
    )
    if _bright_only(king).any():
        caption += " Green points are the bright stars of the crowded centre, scaled up to all."
    yield CaptionedFigure("king-profile", "Radial profile and King fit", caption, figure)


def cluster_map_figures(
    king: KingResult, structure: Mapping[str, Any], grid: Grid, density: Floats
) -> Iterator[CaptionedFigure]:
    """`structure` is that of summary.json, and `density` is per square arcminute."""
    if not king.curve:
        return
    figure, axes = map_figure(grid, box_around(grid, np.isfinite(density)))
    show_density(axes, grid, density)
    x, y = grid.projection.to_plane(*np.array([king.derived[f"centre_{a}"] for a in ("ra", "dec")]))
    squash = np.sqrt(1 - (structure["ellipticity"] or 0))
    for label, arcmin, style, colour, axis in (
        ("Half of the stars", structure["half_number_radius_arcmin"], "-", "black", squash),
        ("Tidal radius", king.tidal.value, "--", SKY, 1),
        ("Jacobi radius", structure["jacobi_radius_arcmin"], ":", GREEN, 1),
    ):
        if arcmin and arcmin / 60 < grid.west * grid.pixel_deg:
            ring = Ellipse((float(x), float(y)), arcmin / 30 * axis, arcmin / 30 / axis, fill=False)
            ring.set(angle=-(structure["position_angle_deg"] or 0), label=label, path_effects=HALO)
            axes.add_patch(ring).set(color=colour, linestyle=style, linewidth=0.9)
    if axes.patches:
        axes.legend(loc="upper left", frameon=True)
    caption = (
        f"The surface density of {king.selection}, on a logarithmic scale, and smoothed more where "
        "they are fewer. Grey is not covered. A flat or hollow centre can be crowding. Rings mark "
        "the radii that were measured, and the solid one has the cluster's ellipticity."
    )
    yield CaptionedFigure("cluster-map", "Map of the cluster", caption, figure)


def _bright_only(king: KingResult) -> Any:
    return ~king.profile["fitted"] & (king.profile.get("fitted_share", 0) > 0)


def _draw_counts(axes: Axes, king: KingResult) -> None:
    profile = king.profile
    radius, stars, area, fitted = (
        profile[name] for name in ("radius_arcmin", "stars", "area_arcmin2", "fitted")
    )
    sets = [(fitted, stars, area, "black", "Counts"), (~fitted, stars, area, "white", "Not fitted")]
    if (bright := _bright_only(king)).any():
        scaled = area * profile["fitted_share"]
        sets.append((bright, profile["fitted_stars"], scaled, GREEN, "Bright stars"))
    shown = []
    for among, counts, sky, face, label in sets:
        if (rows := among & (counts > 0)).any():
            density = counts[rows] / sky[rows]
            shown.append(_interval(counts[rows]) / sky[rows])
            style: dict[str, Any] = {"c": "k", "mfc": face, "mew": 0.6, "lw": 0.6, "ms": 2.5}
            bars = abs(shown[-1] - density)
            axes.errorbar(radius[rows], density, bars, fmt="o", label=label, **style)
    axes.plot(radius[stars == 0], (_interval(stars)[1] / area)[stars == 0], "v", color=GREY)
    axes.set_ylim(np.hstack(shown).min() / 2.5, np.hstack(shown).max() * 2.5)


def _interval(stars: Floats) -> Floats:
    """Return Garwood's interval, which holds for the smallest counts."""
    return np.array([gammaincinv(np.maximum(stars, 1), 0.1587), gammaincinv(stars + 1, 0.8413)])


def _draw_model(top: Axes, bottom: Axes, king: KingResult, model: KingModel) -> None:
    profile, fitted = king.profile, king.profile["fitted_share"] > 0
    first, last = profile["radius_arcmin"][fitted][0], profile["outer_arcmin"][-1]
    radius = np.geomspace(0.9 * first, last, 300)
    top.plot(radius, model.density(radius), color=VERMILION, label="Fit")
    top.plot(radius, model.cluster(radius), "--", color=BLUE, label="King profile")
    label = "Field and tails" if model.tails else "Field"
    top.plot(radius, model.surroundings(radius), ":", color=GREY, label=label)
    for symbol, measured in (("$r_c$", king.core), ("$r_t$", king.tidal)):
        if measured.value and measured.interval:
            top.axvspan(*measured.interval, ymax=0.05, color=BLUE, alpha=0.4, lw=0)
            place = top.get_xaxis_transform()
            top.text(measured.value, 0.065, symbol, transform=place, ha="center", color=BLUE)
    residuals = profile["residual_sigma"][fitted]
    bottom.axhline(0, color=VERMILION, lw=0.6)
    bottom.plot(profile["radius_arcmin"][fitted], residuals, "o", color="black", ms=2)
    bottom.set_ylim(np.array([-1, 1]) * max(3.5, 1.2 * abs(residuals).max()))
