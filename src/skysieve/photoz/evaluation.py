"""A trained model's test on galaxies that it did not see, overall and in parts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.photoz.estimates import Estimates
from skysieve.photoz.metrics import Outcomes, equal_bins, redshift_bins
from skysieve.storage import Record

U_R_CUT = 2.22
"""Strateva et al. (2001) call a galaxy early if its u-r is above this."""


@dataclass(frozen=True)
class HeldOut(Record):
    """An estimate for every row of the training catalogue, by networks that never saw it."""

    estimates: Estimates
    z_spec: Floats
    tested: Bools
    """The rows that count toward the metrics."""
    magnitude: Floats
    """In the reference band."""
    colours: Floats
    """Two colours that show the types, shaped (rows, 2): u-r and g-r, or their like."""
    colour_names: tuple[str, ...]
    z_baseline: Floats | None = None
    """A simpler estimate that the method compares itself with. NaN outside its own test set."""

    def metrics(self) -> dict[str, Any]:
        estimates, z_spec = self.estimates[self.tested], self.z_spec[self.tested]

        outcomes = Outcomes.of(estimates.z_phot, estimates.quantiles, z_spec)

        def by_name(**groups: Bools) -> dict[str, Any]:
            return {name: outcomes[rows].metrics() for name, rows in groups.items() if rows.any()}

        def by_bin(bins: list[tuple[dict[str, float], Bools]]) -> list[dict[str, Any]]:
            return [limits | outcomes[rows].metrics() for limits, rows in bins]

        return outcomes.metrics() | {
            "by_type": by_name(early=estimates.early, late=estimates.late),
            "by_flag": by_name(unflagged=estimates.flag == 0, flagged=estimates.flag != 0),
            "by_magnitude": by_bin(equal_bins(self.magnitude[self.tested])),
            "by_redshift": by_bin(redshift_bins(z_spec)),
            "by_z_phot": by_bin(redshift_bins(estimates.z_phot)),
        }


def type_colours(mags: Floats, bands: tuple[str, ...]) -> tuple[Floats, tuple[str, ...]]:
    """Return u-r and g-r, or the like in other bands, and their names."""
    if {"u", "g", "r"} <= set(bands):
        pairs = [(bands.index(blue), bands.index("r")) for blue in "ug"]
    else:
        red = min(2, len(bands) - 1)
        pairs = [(0, red), (red - 1, red)]
    colours = np.column_stack([mags[:, blue] - mags[:, red] for blue, red in pairs])
    return colours, tuple(f"{bands[blue]}-{bands[red]}" for blue, red in pairs)
