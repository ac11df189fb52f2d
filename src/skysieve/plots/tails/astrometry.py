"""The members among the field, in proper motion and parallax."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from skysieve.arrays import Floats
from skysieve.plots.style import BLUE, GREY, PAGE_IN, VERMILION, CaptionedFigure, new_figure
from skysieve.tails.astrometry.findings import ShownStars

# The shares of the members, and of the other stars, that a panel holds along each axis.
_WIDE_VIEW, _CLOSE_VIEW = (0.99, 0.9), (0.85, 0)


def astrometry_figures(stars: ShownStars, found: Mapping[str, Any]) -> Iterator[CaptionedFigure]:
    """`found` is summary.json's `astrometry`."""
    yield _motions(stars, found)
    if found["parallax"] is not None:
        yield _parallaxes(stars, found)


def _plot(axes: Axes, x: Floats, y: Floats, stars: ShownStars) -> None:
    member = stars.membership >= 0.5
    for rows, colour, label in ((~member, GREY, "Others"), (member, BLUE, "Members")):
        size = float(np.clip(50 / np.sqrt(rows.sum() + 1), 0.9, 4))
        axes.plot(x[rows], y[rows], ".", color=colour, ms=size, mew=0, label=label, rasterized=True)


def _span(values: Floats, stars: ShownStars, shares: tuple[float, float]) -> tuple[float, float]:
    """Return limits that hold these shares of the members and of the others."""
    member = stars.membership >= 0.5
    ends = [
        np.nanquantile(values[rows], [(1 - share) / 2, (1 + share) / 2])
        for rows, share in zip((member, ~member), shares, strict=True)
        if share and np.isfinite(values[rows]).any()
    ] or [np.array([-1.0, 1.0])]
    margin = 0.1 * np.ptp(ends) + 0.05
    return float(np.min(ends) - margin), float(np.max(ends) + margin)


def _motions(stars: ShownStars, found: Mapping[str, Any]) -> CaptionedFigure:
    figure = new_figure(PAGE_IN, 3.4)
    panels = figure.subplots(1, 2)
    for axes, shares in zip(panels, (_WIDE_VIEW, _CLOSE_VIEW), strict=True):
        _plot(axes, stars.pmra, stars.pmdec, stars)
        axes.plot(found["pmra"], found["pmdec"], "+", color=VERMILION, ms=7, label="Mean")
        spans = np.array([_span(each, stars, shares) for each in (stars.pmra, stars.pmdec)])
        x, y = spans.mean(axis=1)[:, None] + np.ptp(spans, axis=1).max() * np.array([-0.5, 0.5])
        axes.set(xlim=x, ylim=y, aspect="equal")
        axes.set(xlabel=r"$\mu_\alpha \cos\delta$ (mas/yr)", ylabel=r"$\mu_\delta$ (mas/yr)")
    legend = figure.legend(handles=panels[0].lines, loc="outside upper center", ncols=3)
    for handle in legend.get_lines():
        handle.set_markersize(6)
    caption = (
        "Proper motions around the cluster, with a closer view on the right. Members have a "
        "membership of at least 0.5. Faint ones scatter most, since their errors are largest. "
        "Up to 6,000 stars of each kind are shown."
    )
    return CaptionedFigure("proper-motions", "Proper motions", caption, figure)


def _parallaxes(stars: ShownStars, found: Mapping[str, Any]) -> CaptionedFigure:
    figure = new_figure()
    axes = figure.subplots()
    parallax = stars.parallax - found["parallax_zero_point"]
    _plot(axes, stars.magnitude, parallax, stars)
    axes.axhline(found["parallax"], color=VERMILION, linewidth=0.8)
    axes.set(
        xlabel=f"{stars.band} (mag)",
        ylabel="Parallax (mas)",
        ylim=_span(parallax, stars, _WIDE_VIEW),
    )
    caption = (
        "Parallaxes of the members (blue) and the other stars (grey), less a zero point of "
        f"{found['parallax_zero_point']:g} mas. The line is the cluster's mean, which members of "
        "every magnitude should straddle."
    )
    return CaptionedFigure("parallaxes", "Parallaxes", caption, figure)
