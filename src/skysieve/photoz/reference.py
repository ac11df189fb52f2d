"""The training galaxies that a model keeps, to judge any catalogue that it is applied to."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skysieve.arrays import Bools, Floats, Ints
from skysieve.catalog.columns.identity import combined_keys
from skysieve.photoz.evaluation import HeldOut
from skysieve.photoz.forecast import forecasts_of
from skysieve.photoz.measurements import complete_rows
from skysieve.photoz.metrics import Outcomes
from skysieve.photoz.points import distribution_mean

# They fix the mean redshift of a fifth of them to about 0.001, and take about 10 MB.
_MOST_ROWS = 100_000


def photometry_keys(values: Floats) -> Ints:
    """Return numbers that look random, and are equal for rows with equal photometry."""
    return np.asarray(combined_keys(*values.T) >> np.uint64(1), np.int64)


@dataclass(frozen=True)
class Reference:
    """Galaxies with a spectrum and every input, as estimated by networks that never saw them."""

    values: Floats
    """As `Inputs.values`."""
    outcomes: Outcomes
    z_mean: Floats
    """The mean of each one's distribution."""
    forecasts: Floats | None
    """As `forecasts_of`, if the method gives each galaxy a distribution of its own."""
    unflagged: Bools
    tested: Bools
    """Those that the model's own networks estimated, and not stand-ins that it does not keep."""
    weights: Floats | None
    trained_keys: Ints
    """The sorted `photometry_keys` of the whole training set."""

    @classmethod
    def of(
        cls,
        values: Floats,
        held_out: HeldOut,
        trained: Bools,
        weights: Floats | None,
        own_distributions: bool,
    ) -> Self:
        keys, estimates = photometry_keys(values), held_out.estimates
        rows = np.flatnonzero(trained & complete_rows(values) & np.isfinite(estimates.z_phot))
        rows = rows[np.argsort(keys[rows], kind="stable")[:_MOST_ROWS]]
        chosen = estimates[rows]
        return cls(
            values[rows],
            Outcomes.of(chosen.z_phot, chosen.quantiles, held_out.z_spec[rows]),
            distribution_mean(chosen.quantiles),
            forecasts_of(chosen.z_phot, chosen.quantiles) if own_distributions else None,
            chosen.flag == 0,
            held_out.tested[rows],
            None if weights is None else weights[rows],
            np.unique(keys[trained]),
        )

    def __len__(self) -> int:
        return len(self.values)

    def was_trained_on(self, values: Floats) -> Bools:
        keys = photometry_keys(values)
        return np.asarray(
            self.trained_keys.take(self.trained_keys.searchsorted(keys), mode="clip") == keys
        )
