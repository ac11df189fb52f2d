"""The counterparts of Zhang et al. (2009): their Table 1, and which figures match theirs."""

from collections.abc import Iterator
from typing import Any

from skysieve.photoz.paper.layout import PAPER_RMS, PATTERNS, pattern_title
from skysieve.plots.photoz.types import TYPE_COLOURS
from skysieve.plots.style import GREY, PAGE_IN, CaptionedFigure, new_figure

REMARKS = {
    "redshifts": "The last panel is one network for both types. These are the counterparts of "
    "Figures 6 to 8 of Zhang et al.",
    "type-colours": "This is the counterpart of Figures 2 to 4 of Zhang et al.",
    "type-plane": "This is the counterpart of Figure 5 of Zhang et al.",
}
"""What the captions of the shared figures gain, by the figure's name."""


def table_figures(summary: dict[str, Any]) -> Iterator[CaptionedFigure]:
    figure = new_figure(PAGE_IN, 3.0)
    axes = figure.subplots()
    for number, (name, marker) in enumerate(zip(PAPER_RMS, "o^vs", strict=True)):
        rows = [row for row in summary["rows"] if row["sample"] == name]
        shift, colour = 0.14 * (number - 1.5), TYPE_COLOURS[name]
        axes.errorbar(
            [PATTERNS.index(row["pattern"]) + shift for row in rows],
            [row["rms"] for row in rows],
            [row["rms_error"] for row in rows],
            fmt=marker,
            color=colour,
            markersize=4,
            label=name.capitalize(),
        )
        axes.plot(len(PATTERNS) + shift, PAPER_RMS[name], marker, color=colour, mfc="none", ms=4)
    for pattern in summary["skipped"]:
        place = (PATTERNS.index(pattern), 0.5)
        axes.annotate("skipped", place, xycoords=("data", "axes fraction"), ha="center", color=GREY)
    labels = [pattern_title(pattern).replace(" +", "\n+") for pattern in PATTERNS]
    axes.set_xticks(range(len(labels) + 1), [*labels, "Zhang et al.\n(dered. + radii)"])
    axes.axvline(len(PATTERNS) - 0.5, color=GREY, linewidth=0.6)
    axes.set(xlim=(-0.5, len(PATTERNS) + 0.5), ylabel="rms redshift error")
    axes.legend(ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1))
    caption = (
        "The test rms for each pattern of inputs, with bootstrap errors. Splitting by type helps "
        "where Mixed lies below All. The open symbols are the paper's, for another sample."
    )
    yield CaptionedFigure("table1", "Redshift errors by input pattern and sample", caption, figure)
