"""Figures of the validation studies."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from skysieve.plots.style import BLUE, GREY, PAGE_IN, VERMILION, CaptionedFigure, new_figure
from skysieve.simulate.validation.searches import pooled


def validation_figures(
    shares: Mapping[str, Sequence[Mapping[str, float]]],
    nulls: Sequence[dict[str, Any]],
    recoveries: Sequence[Any],
) -> Iterator[CaptionedFigure]:
    figure = new_figure(PAGE_IN, 4.6)
    (sensitivity, scatter), (lengths, pulls) = figure.subplots(2, 2)
    for shift, marker, (population, runs) in zip((-0.1, 0.1), "os", shares.items(), strict=True):
        rows = np.tile(np.arange(len(runs[0])), len(runs)) + shift
        values = np.array([share for run in runs for share in run.values()])
        sensitivity.plot(values, rows, marker, alpha=0.7, label=f"like {population}")
    sensitivity.set_yticks(range(len(runs[0])), list(runs[0]))
    sensitivity.set(xlim=(0, 1), ylim=(2.5, -0.5), xlabel="Share of the attainable signal-to-noise")
    sensitivity.legend(loc="upper left")

    scatter.hist(
        np.clip(pooled(nulls, "scatter"), 0.8, 1.2), np.linspace(0.8, 1.2, 33).tolist(), color=BLUE
    )
    scatter.set(xlabel=r"Scatter of a tail-free map ($\sigma$)", ylabel="Fields")

    ratios = np.clip(pooled(recoveries, "length_ratio"), 0.7, 1.3)
    lengths.hist(ratios, np.linspace(0.7, 1.3, 31).tolist(), color=BLUE)
    lengths.set(xlabel="Measured length / true length", ylabel="Tails")
    for axes, marks in ((scatter, (0.95, 1.05)), (lengths, (0.9, 1.1))):
        for mark in marks:
            axes.axvline(mark, color=GREY, linestyle=":")

    edges = np.linspace(-4, 4, 25)
    for key, colour in (("density", BLUE), ("width", VERMILION)):
        values = np.clip(pooled(recoveries, f"bin_{key}_pulls"), -4, 4)
        pulls.hist(values, edges, density=True, histtype="step", color=colour, label=key)
    normal = np.linspace(-4, 4, 200)
    pulls.plot(
        normal, np.exp(-(normal**2) / 2) / np.sqrt(2 * np.pi), ":", color=GREY, label="ideal"
    )
    pulls.set(xlabel="(Measured \N{MINUS SIGN} true) / stated error", ylabel="Probability density")
    pulls.legend()
    yield CaptionedFigure(
        "validation",
        "The tail finder on simulated fields",
        "Top left: each method's sensitivity, one point per seed. Top right: the scatter of maps "
        "without tails. Bottom: lengths, and the errors of the track's rows, for tails with known "
        "truth. Values beyond an axis are drawn in its last bin.",
        figure,
    )
