"""The share of injected tails that are found."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from skysieve.plots.style import GREY, CaptionedFigure, new_figure


def completeness_figures(
    results: Mapping[str, Sequence[Mapping[str, Any]]],
) -> Iterator[CaptionedFigure]:
    figure = new_figure()
    axes = figure.subplots()
    for (method, steps), marker in zip(results.items(), "os^", strict=False):
        density, found, trials = (
            np.array([step[key] for step in steps])
            for key in ("density_per_deg", "found", "trials")
        )
        # Wilson's 68% interval, which stays inside 0 and 1.
        centre = (found + 0.5) / (trials + 1)
        half = np.sqrt(found * (trials - found) / trials + 0.25) / (trials + 1)
        (line,) = axes.plot(density, found / trials, marker=marker, label=method)
        axes.fill_between(
            density, centre - half, centre + half, color=line.get_color(), alpha=0.2, lw=0
        )
    axes.axhline(0.9, color=GREY, linestyle=":", linewidth=0.8)
    axes.set(
        xlabel=r"Injected linear density (stars deg$^{-1}$)", ylabel="Share found", ylim=(0, 1.03)
    )
    axes.set_xlim(left=0)
    axes.legend(loc="lower right")
    yield CaptionedFigure(
        "completeness",
        "Completeness for injected tails",
        f"Simulated tails, {steps[0]['length_deg']:.1f} deg long and {steps[0]['width_deg']:g} deg "
        "wide, were added to this catalogue one at a time, with any real tails masked. Bands are "
        "68% intervals, and the dotted line is 90%.",
        figure,
    )
