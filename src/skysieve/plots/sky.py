"""Maps of the sky. Data coordinates are a grid's plane degrees, with east to the left."""

from dataclasses import replace
from typing import Any, cast

import astropy.units as u
import matplotlib as mpl
import numpy as np
from astropy.visualization.wcsaxes import WCSAxes
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patheffects import withStroke
from matplotlib.ticker import LogFormatter, MaxNLocator

from skysieve.arrays import Bools, Floats
from skysieve.plots.style import NO_DATA, PAGE_IN, new_figure
from skysieve.sky.grid import Grid

Window = tuple[float, float, float, float]
"""The least and greatest plane x, then y."""

HALO = [withStroke(linewidth=1.6, foreground="white")]
_MARGINS_IN = 1.35, 0.65
_TALLEST_IN = 3.6


def extent(grid: Grid) -> Window:
    """Return the grid's least and greatest x, then y."""
    x, y = -grid.west * grid.pixel_deg, -grid.south * grid.pixel_deg
    return x, x + grid.columns * grid.pixel_deg, y, y + grid.rows * grid.pixel_deg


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


def sky_axes(
    figure: Figure,
    grid: Grid,
    position: Any = 111,
    box: Window | None = None,
    label_ra: bool = True,
    label_dec: bool = True,
) -> Axes:
    """Add axes with a graticule in RA and Dec, showing `box` or the whole grid.

    `position` is anything that `add_subplot` takes. Plot with `grid.projection.to_plane`.
    """
    figure.set_layout_engine("compressed")  # The usual layout clips labels at a fixed aspect.
    plane = replace(grid, pixel_deg=1).wcs()
    plane.wcs.crpix = 1, 1  # FITS counts from 1, so this makes its pixels the plane's degrees.
    axes: Axes = figure.add_subplot(position, axes_class=WCSAxes, wcs=plane)
    x0, x1, y0, y1 = box or extent(grid)
    axes.set(xlim=(x1, x0), ylim=(y0, y1), aspect="equal", autoscale_on=False)
    ra = grid.projection.to_sky(np.linspace(x0, x1, 50), y0)[0]
    dec = grid.projection.to_sky(x1, np.linspace(y0, y1, 50))[1]
    edges = (
        ("RA (deg)", "b", label_ra, np.unwrap(ra, period=360), x1 - x0),
        ("Dec (deg)", "l", label_dec, dec, y1 - y0),
    )
    for coordinate, (name, side, labelled, values, length) in zip(
        cast(WCSAxes, axes).coords, edges, strict=True
    ):
        # Spaced to suit the labelled edge. Near a pole, the whole picture spans far more.
        count = max(3, round(6 * length / max(x1 - x0, y1 - y0)))
        ticks = MaxNLocator(count, steps=[1, 2, 3, 5, 10]).tick_values(values.min(), values.max())
        step = float(f"{ticks[1] - ticks[0]:.1g}")
        coordinate.set_format_unit(u.deg, decimal=True, show_decimal_unit=False)
        coordinate.set_ticks(spacing=step * u.deg, direction="out")
        coordinate.set_ticks_position(side)
        coordinate.set_ticklabel_position(side if labelled else "")
        coordinate.set_ticklabel(exclude_overlapping=True)
        coordinate.set_axislabel_position(side if labelled else "")
        coordinate.set_axislabel(name, minpad=0.5)
        coordinate.grid(color="0.5", linewidth=0.3, alpha=0.5)
    return axes


def map_figure(grid: Grid, box: Window) -> tuple[Figure, Axes]:
    """Start a figure that one map and its colour bar fill."""
    aspect = (box[3] - box[2]) / (box[1] - box[0])
    height = min((PAGE_IN - _MARGINS_IN[0]) * aspect, _TALLEST_IN)
    figure = new_figure(max(height / aspect, 2) + _MARGINS_IN[0], max(height, 1.2) + _MARGINS_IN[1])
    return figure, sky_axes(figure, grid, box=box)


def show_image(
    axes: Axes, grid: Grid, image: Floats, cmap: str = "viridis", **kw: Any
) -> AxesImage:
    """Draw an image, grey where it is NaN."""
    colours = mpl.colormaps[cmap].with_extremes(bad=NO_DATA)
    axes.set_facecolor(NO_DATA)
    return axes.imshow(image, cmap=colours, extent=extent(grid), origin="lower", **kw)


def colour_bar(
    axes: Axes, colours: ScalarMappable, label: str, width: float = 0.03, **options: Any
) -> None:
    """Add a bar as tall as the map, with a `width` that is a share of the map's."""
    bar = axes.inset_axes((1 + 2 * width / 3, 0, width, 1))
    axes.figure.colorbar(colours, cax=bar, label=label, **options)


def show_density(axes: Axes, grid: Grid, per_arcmin2: Floats) -> None:
    """Draw a cluster on a logarithmic scale that reaches its peak, with a colour bar."""
    least, most = np.nanpercentile(per_arcmin2, [2, 100])
    image = show_image(axes, grid, per_arcmin2, "magma", norm=LogNorm(least, most))
    labels = LogFormatter(minor_thresholds=(1.5, 0.5))
    colour_bar(axes, image, "Stars (arcmin$^{-2}$)", format="%g")
    image.colorbar.ax.yaxis.set_minor_formatter(labels)  # type: ignore[union-attr]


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
