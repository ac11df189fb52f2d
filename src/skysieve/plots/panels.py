"""What the maps of the survey and of the paper's method share."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from skysieve.arrays import Bools, Floats
from skysieve.plots.sky import Window, extent, label_sky
from skysieve.plots.style import PAGE_IN, new_figure
from skysieve.sky.grid import Grid

HALO = [withStroke(linewidth=1.6, foreground="white")]
_MARGINS_IN = 1.35, 0.65
_TALLEST_IN = 3.6


def box_around(grid: Grid, pixels: Bools, margin_deg: float = 0) -> Window:
    """Return the plane rectangle that holds these pixels, within the grid."""
    x, y = (axis[pixels] for axis in np.broadcast_arrays(*grid.centres()))
    pad = margin_deg + grid.pixel_deg / 2
    x0, x1, y0, y1 = extent(grid)
    return (
        max(x.min() - pad, x0),
        min(x.max() + pad, x1),
        max(y.min() - pad, y0),
        min(y.max() + pad, y1),
    )


def map_figure(grid: Grid, box: Window) -> tuple[Figure, Axes]:
    """Start a figure that one map and its colour bar fill."""
    aspect = (box[3] - box[2]) / (box[1] - box[0])
    height = min((PAGE_IN - _MARGINS_IN[0]) * aspect, _TALLEST_IN)
    figure = new_figure(max(height / aspect, 2) + _MARGINS_IN[0], max(height, 1.2) + _MARGINS_IN[1])
    figure.set_layout_engine("compressed")
    axes = figure.add_subplot()
    label_sky(axes, grid.projection, box)
    return figure, axes


def colour_bar(axes: Axes, colours: ScalarMappable, label: str, **options: Any) -> None:
    """Add a bar as tall as the map."""
    bar = axes.inset_axes((1.02, 0, 0.03, 1))
    axes.figure.colorbar(colours, cax=bar, label=label, **options)


def cropped(grid: Grid, image: Floats | Bools, box: Window) -> tuple[Floats, Floats, Floats]:
    """Return the x, y and values that `contour` needs to fill a box."""
    x, y = (axis.ravel() for axis in grid.centres())
    columns = (x > box[0] - grid.pixel_deg) & (x < box[1] + grid.pixel_deg)
    rows = (y > box[2] - grid.pixel_deg) & (y < box[3] + grid.pixel_deg)
    return x[columns], y[rows], image[np.ix_(rows, columns)].astype(float)


def draw_border(axes: Axes, grid: Grid, pixels: Bools, colour: str, style: str = "solid") -> None:
    if pixels.any():
        x, y, inside = cropped(grid, pixels, box_around(grid, pixels))
        x, y = (np.r_[a[0] - grid.pixel_deg, a, a[-1] + grid.pixel_deg] for a in (x, y))
        axes.contour(
            x, y, np.pad(inside, 1), [0.5], colors=colour, linewidths=0.9, linestyles=style
        )


def point_out_cluster(axes: Axes) -> None:
    """Name the cluster without covering it."""
    arrow = {"arrowstyle": "-", "linewidth": 0.6, "shrinkA": 0, "shrinkB": 3, "path_effects": HALO}
    label = axes.annotate(
        "Cluster",
        (0, 0),
        (-30, -10),
        textcoords="offset points",
        ha="center",
        va="center",
        size="small",
        arrowprops=arrow,
        path_effects=HALO,
    )
    label.set_in_layout(False)
