"""The cluster's radial profile with its King fit: the counterpart of Zou et al.'s Figure 11."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter
from scipy.special import gammaincinv

from skysieve.plots.style import BLUE, GREY, VERMILION, CaptionedFigure, new_figure
from skysieve.tails.king.fit import deviance_residuals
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
        top.legend(loc="upper right", handlelength=1.6, labelspacing=0.3)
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
    yield CaptionedFigure("king-profile", "Radial profile and King fit", caption, figure)


def _draw_counts(axes: Axes, king: KingResult) -> None:
    radius, stars, area, fitted = (
        king.profile[name] for name in ("radius_arcmin", "stars", "area_arcmin2", "fitted")
    )
    # Garwood's interval, which holds for the smallest counts.
    low, high = gammaincinv(np.maximum(stars, 1), 0.1587), gammaincinv(stars + 1, 0.8413)
    for rows, face, label in ((fitted, "black", "Counts"), (~fitted, "white", "Not fitted")):
        if (rows := rows & (stars > 0)).any():
            bars = (np.array([stars - low, high - stars]) / area)[:, rows]
            style: dict[str, Any] = {"c": "k", "mfc": face, "mew": 0.6, "lw": 0.6, "ms": 2.5}
            axes.errorbar(radius[rows], (stars / area)[rows], bars, fmt="o", label=label, **style)
    axes.plot(radius[stars == 0], (high / area)[stars == 0], "v", color=GREY)
    axes.set_ylim((low / area)[stars > 0].min() / 2.5, (high / area)[stars > 0].max() * 2.5)


def _draw_model(top: Axes, bottom: Axes, king: KingResult, model: KingModel) -> None:
    profile, fitted = king.profile, king.profile["fitted"]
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
    residuals = deviance_residuals(profile["stars"], profile["model_stars"])[fitted]
    bottom.axhline(0, color=VERMILION, lw=0.6)
    bottom.plot(profile["radius_arcmin"][fitted], residuals, "o", color="black", ms=2)
    bottom.set_ylim(np.array([-1, 1]) * max(3.5, 1.2 * abs(residuals).max()))
