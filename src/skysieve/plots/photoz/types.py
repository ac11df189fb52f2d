"""The galaxy types in colour space."""

import numpy as np
from matplotlib.axes import Axes

from skysieve.arrays import Floats
from skysieve.photoz.evaluation import U_R_CUT, HeldOut
from skysieve.plots.style import BLUE, GREY, PAGE_IN, VERMILION, CaptionedFigure, new_figure

TYPE_COLOURS = {"early": VERMILION, "late": BLUE, "all": "black", "mixed": GREY}
_MOST_POINTS = 8000


def _span(values: Floats) -> tuple[float, float]:
    low, high = np.nanquantile(values, [0.003, 0.997])
    return low - 0.15 * (high - low), high + 0.15 * (high - low)


def _mark_cut(axes: Axes, held_out: HeldOut) -> str:
    """Label the colour axis, draw the colour cut if it applies, and return its caption."""
    axes.set_xlabel(f"{held_out.colour_names[0]} (mag)", parse_math=False)
    if held_out.colour_names[0] != "u-r":
        return ""
    axes.axvline(U_R_CUT, color="black", linestyle="--", linewidth=0.7)
    return f" The dashed line is the cut at u-r = {U_R_CUT} of Strateva et al. (2001)."


def colour_histograms(held_out: HeldOut) -> CaptionedFigure:
    estimates, colour = held_out.estimates, held_out.colours[:, 0]
    samples = {"early": estimates.early, "late": estimates.late}
    samples["all"] = estimates.early | estimates.late
    edges = np.linspace(*_span(colour), 61)
    figure = new_figure(PAGE_IN, 2.3)
    panels = figure.subplots(1, 3, sharex=True, sharey=True)
    for axes, (name, rows) in zip(panels, samples.items(), strict=True):
        counts = np.histogram(colour[rows & np.isfinite(colour)], edges)[0]
        axes.stairs(counts, edges, fill=True, color=TYPE_COLOURS[name], alpha=0.55)
        axes.set(title=f"{name.capitalize()}: {rows.sum():,} galaxies", xlim=edges[[0, -1]])
        cut = _mark_cut(axes, held_out)
    panels[0].set_ylabel("Galaxies per bin")
    caption = (
        "The training catalogue's colours, by type. Where the first two panels overlap, the other "
        f"inputs decided the type.{cut}"
    )
    return CaptionedFigure("type-colours", "Colours of the two types", caption, figure)


def colour_plane(held_out: HeldOut) -> CaptionedFigure:
    estimates, colours = held_out.estimates, held_out.colours
    shown = np.arange(len(colours)) % -(-len(colours) // _MOST_POINTS) == 0
    figure = new_figure(height_in=3.0)
    axes = figure.subplots()
    for name, rows in (("late", estimates.late), ("early", estimates.early)):
        axes.plot(
            *colours[rows & shown].T,
            ".",
            markersize=1.8,
            markeredgewidth=0,
            alpha=0.6,
            color=TYPE_COLOURS[name],
            label=name.capitalize(),
            rasterized=True,
        )
    axes.set(xlim=_span(colours[:, 0]), ylim=_span(colours[:, 1]))
    axes.set_ylabel(f"{held_out.colour_names[1]} (mag)", parse_math=False)
    axes.legend(markerscale=5, loc="upper left")
    caption = (
        f"Up to {_MOST_POINTS:,} training galaxies, by their more probable type. Early types form "
        f"the red sequence at the upper right.{_mark_cut(axes, held_out)}"
    )
    return CaptionedFigure("type-plane", "The two types in a colour-colour plane", caption, figure)
