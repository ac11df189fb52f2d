"""Axes on the sky. Data coordinates are a grid's plane degrees, with east to the left."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator

from skysieve.arrays import Floats
from skysieve.plots.style import NO_DATA
from skysieve.sky.grid import Grid
from skysieve.sky.projection import Projection

Window = tuple[float, float, float, float]


def extent(grid: Grid) -> Window:
    """Return the grid's least and greatest x, then y."""
    x, y = -grid.west * grid.pixel_deg, -grid.south * grid.pixel_deg
    return x, x + grid.columns * grid.pixel_deg, y, y + grid.rows * grid.pixel_deg


def sky_axes(figure: Figure, grid: Grid, position: Any = 111, box: Window | None = None) -> Axes:
    """Add axes labelled in RA and Dec, showing `box` (plane x0, x1, y0, y1) or the whole grid.

    `position` is anything that `add_subplot` takes. Plot with `grid.projection.to_plane`.
    """
    axes: Axes = figure.add_subplot(position)
    label_sky(axes, grid.projection, box or extent(grid))
    return axes


def label_sky(axes: Axes, projection: Projection, box: Window) -> None:
    """Give plain axes the limits, graticule and labels of the sky."""
    x0, x1, y0, y1 = box
    axes.set(xlim=(x1, x0), ylim=(y0, y1), aspect="equal", xlabel="RA (deg)", ylabel="Dec (deg)")
    axes.set_autoscale_on(False)
    axes.tick_params(top=False, right=False, direction="out")
    x, y = np.linspace(x0, x1, 200), np.linspace(y0, y1, 200)
    ra, dec = projection.to_sky(x[np.newaxis, :], y[:, np.newaxis])
    ra = (ra - projection.ra + 180) % 360 - 180 + projection.ra
    longest = max(x1 - x0, y1 - y0)
    meridians = _levels(ra, np.unwrap(ra[0], period=360), (x1 - x0) / longest)
    parallels = _levels(dec, dec[:, -1], (y1 - y0) / longest)
    line: dict[str, Any] = {"color": "0.5", "linewidth": 0.3, "alpha": 0.5, "zorder": 1.5}
    for value in meridians:
        axes.plot(*projection.to_plane(value, np.linspace(dec.min(), dec.max(), 60)), **line)
    for value in np.compress(np.abs(parallels) < 90, parallels):
        axes.plot(*projection.to_plane(np.linspace(ra.min(), ra.max(), 120), value), **line)
    places, values = _crossings(x, ra[0], meridians)
    axes.set_xticks(places, [f"{round(value % 360, 6):g}" for value in values])
    places, values = _crossings(y, dec[:, -1], parallels)
    axes.set_yticks(places, [f"{round(v, 6) + 0:g}".replace("-", "\N{MINUS SIGN}") for v in values])


def _levels(values: Floats, on_edge: Floats, size: float) -> Floats:
    """Return round values over the whole picture, spaced to suit the edge that is labelled."""
    locator = MaxNLocator(max(3, round(6 * size)), steps=[1, 2, 3, 5, 10])
    first, second, *_ = locator.tick_values(on_edge.min(), on_edge.max())
    step = second - first
    return np.asarray(step * np.arange(np.floor(values.min() / step), values.max() / step + 1))


def _crossings(along: Floats, edge: Floats, levels: Any) -> tuple[list[float], list[float]]:
    """Find where the coordinate along an edge passes each level. Near a pole it may do so twice."""
    places, values = [], []
    step = np.diff(edge)
    for level in levels:
        for i in np.flatnonzero(np.diff(edge > level) & (np.abs(step) < 180)):
            places.append(along[i] + (level - edge[i]) / step[i] * (along[1] - along[0]))
            values.append(level)
    return places, values


def show_image(
    axes: Axes, grid: Grid, image: Floats, cmap: str = "viridis", **kw: Any
) -> AxesImage:
    """Draw an image, grey where it is NaN."""
    colours = mpl.colormaps[cmap].with_extremes(bad=NO_DATA)
    axes.set_facecolor(NO_DATA)
    return axes.imshow(image, cmap=colours, extent=extent(grid), origin="lower", **kw)
