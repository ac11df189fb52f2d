"""The figures of one photometric-redshift method, in reading order."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from astropy.table import Table

from skysieve.photoz.evaluation import HeldOut
from skysieve.photoz.methods import METHODS
from skysieve.plots.photoz.catalog import catalog_figure, nz_figure, support_figure
from skysieve.plots.photoz.metrics import accuracy_trends, calibration_trends, pit_figure
from skysieve.plots.photoz.redshifts import example_figure, scatter_figure
from skysieve.plots.photoz.types import colour_histograms, colour_plane
from skysieve.plots.style import CaptionedFigure


def redshift_figures(
    metrics: dict[str, Any], counts: dict[str, Any], nz: Table, held_out: HeldOut | None
) -> Iterator[CaptionedFigure]:
    """A saved model has no `held_out` galaxies, only the metrics that were measured on them."""
    method = METHODS[metrics["method"]]
    remarks = method.load("remarks") if method.remarks else {}
    for drawn in _shared_figures(metrics, counts, nz, held_out):
        yield replace(drawn, caption=f"{drawn.caption} {remarks.get(drawn.name, '')}".rstrip())


def _shared_figures(
    metrics: dict[str, Any], counts: dict[str, Any], nz: Table, held_out: HeldOut | None
) -> Iterator[CaptionedFigure]:
    if held_out is not None:
        yield scatter_figure(held_out)
        if metrics["by_type"]:
            yield colour_histograms(held_out)
            yield colour_plane(held_out)
        yield example_figure(held_out)
    yield accuracy_trends(metrics)
    yield pit_figure(metrics)
    yield calibration_trends(metrics)
    yield catalog_figure(counts)
    if counts["of"] == "predict" and counts["magnitudes"]:
        yield support_figure(counts, metrics["reference_band"])
    if any(sample["mean"] for sample in nz.meta["samples"]):
        yield nz_figure(nz)
