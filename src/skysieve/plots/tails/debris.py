"""The members beyond the cluster on the sky, and their motion and distance along the stream."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from skysieve.plots.sky import HALO, colour_bar, extent, map_figure, show_image
from skysieve.plots.style import BLUE, GREY, PAGE_IN, VERMILION, CaptionedFigure, new_figure
from skysieve.tails.field import Field
from skysieve.tails.orbit import SkyOrbit
from skysieve.tails.tail import FittedMembers, Tracing

_LEAST_SHOWN = 0.2
_AXES = (
    ("pmra", r"$\mu_{\alpha*}$ (mas yr$^{-1}$)"),
    ("pmdec", r"$\mu_\delta$ (mas yr$^{-1}$)"),
    ("modulus", r"$\Delta$ distance modulus"),
)

ORBIT_CAPTION = (
    " Arrows point along the cluster's motion, with the Sun's taken out, and toward the Galactic "
    "centre. A dotted line is the orbit in MWPotential2014."
)


def draw_orbit(axes: Axes, field: Field, orbit: SkyOrbit) -> None:
    if orbit.path is not None:
        x, y = field.projection.to_plane(*orbit.path[:2])
        axes.plot(x, y, ":", color="black", linewidth=0.9)
    # In a corner, where they hide nothing. East is to the left.
    corner = 0.13, 0.2
    for label, angle in (
        ("Motion", orbit.heading_deg),
        ("Galactic\ncentre", orbit.centre_angle_deg),
    ):
        axes.annotate(
            label,
            corner,
            (-32 * np.sin(np.radians(angle)), 30 * np.cos(np.radians(angle))),
            xycoords="axes fraction",
            textcoords="offset points",
            ha="center",
            va="center",
            size="x-small",
            arrowprops={"arrowstyle": "<-", "linewidth": 0.7, "shrinkA": 0, "shrinkB": 0},
            path_effects=HALO,
        ).set_in_layout(False)


def debris_figures(field: Field, tracing: Tracing) -> Iterator[CaptionedFigure]:
    if tracing.members is None:
        return
    yield _on_sky(field, tracing, tracing.members)
    yield _along_stream(field, tracing, tracing.members)


def _on_sky(field: Field, tracing: Tracing, members: FittedMembers) -> CaptionedFigure:
    figure, axes = map_figure(field.grid, extent(field.grid))
    show_image(axes, field.grid, np.where(field.usable > 0, 0, np.nan), "Greys", vmin=0, vmax=1)
    shown = members.likeliest_last(_LEAST_SHOWN)
    x, y = field.projection.to_plane(members.places[shown].real, members.places[shown].imag)
    points = axes.scatter(x, y, 6, members.chance[shown], cmap="viridis_r", vmin=0, vmax=1, lw=0)
    colour_bar(axes, points, "Membership")
    for tail in tracing.tails:
        axes.plot(tail.track.x, tail.track.y, color=VERMILION, linewidth=0.7)
    if field.has_cluster:
        axes.plot(0, 0, "+", color=VERMILION, markersize=7)
    if tracing.orbit:
        draw_orbit(axes, field, tracing.orbit)
    return CaptionedFigure(
        "debris",
        "The stream's members on the sky",
        f"Each star beyond the cluster, if there is one, with a membership above {_LEAST_SHOWN}. "
        "Red lines are the fitted tracks, and grey is sky that is not covered, or is masked."
        + ORBIT_CAPTION
        * bool(tracing.orbit),
        figure,
    )


def _along_stream(field: Field, tracing: Tracing, members: FittedMembers) -> CaptionedFigure:
    assert tracing.frame is not None
    shown = members.likeliest_last(0.5)
    phi1 = tracing.frame.from_sky(members.places[shown].real, members.places[shown].imag)[0]
    figure = new_figure(0.8 * PAGE_IN, 5)
    column = figure.subplots(3, sharex=True)
    for number, (axes, (name, label)) in enumerate(zip(column, _AXES, strict=True)):
        if number < len(members.motions):
            axes.plot(phi1, members.motions[number, shown], ".", color=GREY, markersize=2.5)
        for tail in tracing.tails:
            places = tail.track.at(np.array([each.distance_deg for each in tail.bins]))
            along = tracing.frame.from_sky(*field.projection.to_sky(*places))[0]
            fitted = [getattr(each.motion, name) for each in tail.bins]
            value, error = np.transpose([(each.value, each.error) for each in fitted])
            axes.plot(along, value, color=BLUE)
            axes.fill_between(along, value - error, value + error, color=BLUE, alpha=0.25, lw=0)
        if tracing.orbit and (path := tracing.orbit.path) is not None and len(shown):
            along, across = tracing.frame.from_sky(*path[:2])
            inside = (
                (along > phi1.min()) & (along < phi1.max()) & (np.abs(across) < field.reach_deg)
            )
            axes.plot(np.where(inside, along, np.nan), path[2 + number], ":", color="black")
        axes.set_ylabel(label)
    column[-1].set_xlabel(r"$\phi_1$ (deg)")
    return CaptionedFigure(
        "motions",
        "Motion and distance along the stream",
        "Points are the stars with a membership above 0.5. Blue is the fit along each tail, with "
        "its 68% band. The distance modulus is measured from that at the origin."
        + " A dotted line is the orbit, which debris need not follow."
        * bool(tracing.orbit),
        figure,
    )
