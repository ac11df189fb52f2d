"""Each metric of the redshifts, by type, magnitude and redshift."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from skysieve.photoz.metrics import OUTLIER_KEYS
from skysieve.plots.photoz.types import TYPE_COLOURS
from skysieve.plots.style import GREEN, GREY, NO_DATA, PAGE_IN, PURPLE, CaptionedFigure, new_figure


class _Row(NamedTuple):
    label: str
    curves: Mapping[str, str]
    """Metric to legend entry."""
    scale: float = 1
    ideals: tuple[float, ...] = ()


def _trends(metrics: dict[str, Any], rows: list[_Row]) -> Figure:
    types = {**metrics["by_type"], "all": metrics}
    columns = {
        f"{metrics['reference_band']} (mag)": metrics["by_magnitude"],
        "Spectroscopic redshift": metrics["by_redshift"],
        "Photometric redshift": metrics["by_z_phot"],
    }
    figure = new_figure(PAGE_IN, 0.6 + 1.1 * len(rows))
    grid = figure.subplots(len(rows), 4, sharex="col", sharey="row", width_ratios=[3, 5, 5, 5])
    for panels, row in zip(grid, rows, strict=True):
        for (key, name), colour, marker in zip(
            row.curves.items(), (GREEN, PURPLE), "os", strict=False
        ):
            for axes, parts in zip(panels, [types.values(), *columns.values()], strict=True):
                x = [part.get("centre", place) for place, part in enumerate(parts)]
                # A model of format version 1 has no errors, and one cut for outliers.
                y, errors = (
                    row.scale * np.array([part.get(each) for part in parts], float)
                    for each in (key, f"{key}_error")
                )
                line = "none" if axes is panels[0] else "-"
                bars = errors if np.isfinite(errors).any() else None
                axes.errorbar(
                    x, y, bars, marker=marker, ls=line, color=colour, elinewidth=0.6, label=name
                )
        for axes in panels:
            axes.locator_params(nbins=4)
            for ideal in row.ideals:
                axes.axhline(ideal, color=GREY, linestyle=":", linewidth=0.7)
        panels[0].set_ylabel(row.label)
        if len(row.curves) > 1:
            panels[1].legend(ncols=2)
    grid[-1, 0].set_xticks(range(len(types)), [name.capitalize() for name in types])
    grid[-1, 0].set(xlim=(-0.5, len(types) - 0.5), xlabel="Type")
    for axes, label in zip(grid[-1, 1:], columns, strict=True):
        axes.set_xlabel(label, parse_math=False)
    figure.align_ylabels()
    return figure


def accuracy_trends(metrics: dict[str, Any]) -> CaptionedFigure:
    rows = [
        _Row("Scatter", {"rms": "rms", "nmad": "NMAD"}),
        _Row("Bias", {"bias": ""}, ideals=(0,)),
        _Row("Outliers (%)", {key: f"> {cut}" for key, cut in OUTLIER_KEYS.items()}, 100),
        _Row("Correlation", {"correlation": ""}),
    ]
    caption = (
        "Bars are standard errors. Sparse high redshifts have bins of their own, with at least 30 "
        "test galaxies each. The bias should be near zero in bins of "
        "magnitude, and of photometric redshift where there are few outliers. "
        "In bins of spectroscopic redshift it mostly "
        "falls from left to right, since a best guess leans toward the commonest redshifts. The "
        "correlation is low within any narrow bin of redshift."
    )
    return CaptionedFigure(
        "accuracy", "Accuracy by type, magnitude and redshift", caption, _trends(metrics, rows)
    )


def calibration_trends(metrics: dict[str, Any]) -> CaptionedFigure:
    rows = [
        _Row("Coverage (%)", {"coverage_68": "68%", "coverage_95": "95%"}, 100, (68, 95)),
        _Row("PIT distance", {"pit_distance": ""}, ideals=(0,)),
        _Row("CDE loss", {"cde_loss": ""}),
    ]
    caption = (
        "Honest intervals cover as the dotted lines say, in every bin but those of spectroscopic "
        "redshift, which no estimator can know. The PIT distance is 0 for honest distributions. "
        "The CDE loss is lower for distributions that are both sharp and right."
    )
    title = "Calibration by type, magnitude and redshift"
    return CaptionedFigure("calibration", title, caption, _trends(metrics, rows))


def pit_figure(metrics: dict[str, Any]) -> CaptionedFigure:
    figure = new_figure()
    axes = figure.subplots()
    edges = np.linspace(0, 1, len(metrics["pit_counts"]) + 1)
    noise = 2 * np.sqrt((len(edges) - 2) / metrics["count"])
    axes.axhspan(1 - noise, 1 + noise, color=NO_DATA, linewidth=0)
    for name, part in {**metrics["by_type"], "all": metrics}.items():
        heights = np.array(part["pit_counts"]) / part["count"] / np.diff(edges)
        colour, width = TYPE_COLOURS[name], 1.3 if name == "all" else 0.7
        axes.stairs(heights, edges, baseline=None, label=name.capitalize(), color=colour, lw=width)
    axes.set(xlim=(0, 1), ylim=(0, 1.25 * axes.get_ylim()[1]), ylabel="Relative frequency")
    axes.set_xlabel("Probability below the spectroscopic redshift")
    axes.legend(ncols=3, loc="lower center")
    caption = (
        "The probability integral transform (PIT) is flat for honest distributions. Peaks at the "
        "ends mean that they are too narrow, and a hump that they are too wide. The grey band is "
        "twice the counting noise of the black line."
    )
    return CaptionedFigure("pit", "Probability integral transform", caption, figure)
