"""The figures of one photometric-redshift method, in reading order."""

from collections.abc import Iterator
from typing import Any

from skysieve.photoz.evaluation import HeldOut
from skysieve.plots.photoz_metrics import accuracy_trends, calibration_trends, pit_plate
from skysieve.plots.photoz_redshifts import catalog_plate, example_plate, scatter_plate
from skysieve.plots.photoz_types import colour_histograms, colour_plane
from skysieve.plots.style import Plate


def redshift_plates(
    metrics: dict[str, Any], counts: dict[str, Any], held_out: HeldOut | None
) -> Iterator[Plate]:
    """A saved model has no `held_out` galaxies, only the metrics that were measured on them."""
    if held_out is not None:
        yield scatter_plate(held_out)
        yield colour_histograms(held_out, metrics["method"])
        yield colour_plane(held_out, metrics["method"])
        yield example_plate(held_out)
    yield accuracy_trends(metrics)
    yield pit_plate(metrics)
    yield calibration_trends(metrics)
    yield catalog_plate(counts)
