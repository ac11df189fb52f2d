"""The output catalogue as a whole: its estimates, its support and its n(z)."""

from itertools import cycle
from typing import Any

import numpy as np
from astropy.table import Table

from skysieve.photoz.estimates import REDSHIFT_EDGES
from skysieve.plots.photoz.types import TYPE_COLOURS
from skysieve.plots.style import (
    BLUE,
    GREY,
    NO_DATA,
    PAGE_IN,
    PALETTE,
    VERMILION,
    CaptionedFigure,
    new_figure,
)


def catalog_figure(counts: dict[str, Any]) -> CaptionedFigure:
    by_type = {name: np.array(values) for name, values in counts["z_phot_counts"].items()}
    total = np.cumsum(np.sum(list(by_type.values()), axis=0))
    used = max(10, int(1.1 * np.searchsorted(total, 0.999 * total[-1])) + 1)
    starts = np.arange(0, len(total), -(-used // 60))
    edges = REDSHIFT_EDGES[[*starts, -1]]
    figure = new_figure()
    axes = figure.subplots()
    for name, values in by_type.items():
        label = f"{name.capitalize()}: {values.sum():,}"
        if values.any() or not total[-1]:
            heights = np.add.reduceat(values, starts)
            axes.stairs(heights, edges, color=TYPE_COLOURS.get(name, GREY), label=label)
    axes.set(xlim=(0, used * REDSHIFT_EDGES[1]), xlabel="Photometric redshift")
    axes.set_ylabel(f"Galaxies per {edges[1]:.3g} in redshift")
    axes.legend()
    caption = (
        f"The point estimates of the `{counts['of']}` catalogue. Their histogram is narrower than "
        "the true redshift distribution; that is in nz.ecsv."
    )
    return CaptionedFigure("catalog", "Redshifts in the output catalogue", caption, figure)


def support_figure(counts: dict[str, Any], band: str) -> CaptionedFigure:
    shares = counts["magnitudes"]
    edges = np.array(shares["edges"])
    styles: dict[str, dict[str, Any]] = {
        "catalog": {"label": "predict", "color": NO_DATA, "fill": True},
        "supported": {"label": "with support", "color": BLUE},
        "training": {"label": "training", "color": "black", "linewidth": 0.7},
        "reweighted": {"label": "reweighted", "color": VERMILION, "linestyle": "--"},
    }
    figure = new_figure()
    axes = figure.subplots()
    for name, style in styles.items():
        axes.stairs(np.array(shares[name]) / np.diff(edges), edges, **style)
    axes.set(xlim=edges[[0, -1]], ylim=(0, 1.25 * axes.get_ylim()[1]), ylabel="Share per magnitude")
    axes.set_xlabel(f"{band} (mag)", parse_math=False)
    axes.legend(ncols=2, loc="upper left")
    caption = (
        "Grey that the blue line leaves out is flagged for want of training galaxies. The "
        "reweighted training set gives the expected accuracy and n(z), and should follow the blue "
        "line. Support is judged in all the inputs, of which this is one."
    )
    return CaptionedFigure("support", "The catalogue beside the training set", caption, figure)


def nz_figure(nz: Table) -> CaptionedFigure:
    whole, *bins = nz.meta["samples"]
    edges = np.append(nz["z_low"], nz["z_high"][-1])
    figure = new_figure(PAGE_IN, 2.8)
    axes = figure.subplots()
    for sample, colour in [(whole, "black"), *zip(bins, cycle(PALETTE))]:
        if sample["mean"] is None:
            continue
        name, share = sample["name"], sample["rows"] / whole["rows"]
        heights, errors = (share * np.asarray(nz[key]) for key in (name, f"{name}_error"))
        mean = f"{sample['mean']:.3f} \u00b1 {sample['mean_error']:.3f}"
        label = f"{name.replace('_', ' ').capitalize()}: {mean}"
        axes.stairs(heights, edges, color=colour, label=label, linewidth=0.8)
        low = np.maximum(heights - errors, 0)
        axes.stairs(heights + errors, edges, baseline=low, fill=True, color=colour, alpha=0.2, lw=0)
    axes.set(xlim=edges[[0, -1]], xlabel="Redshift", ylabel="Share of the sample per unit redshift")
    axes.set_ylim(bottom=0)
    axes.legend(
        title="Mean redshift", title_fontsize="small", ncols=1 + len(bins) // 10, loc="upper right"
    )
    caption = (
        "The true redshifts of the unflagged rows, and of each bin of `z_phot`, with bands of one "
        "standard error. They are counted from the spectra of training galaxies like those rows."
    )
    return CaptionedFigure("nz", "Redshift distributions", caption, figure)
