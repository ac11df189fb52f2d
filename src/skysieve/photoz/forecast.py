"""The accuracy that a catalogue's unflagged rows should have.

It is that of the training galaxies, weighted to be like those rows. The rms and the outliers rest
on a few galaxies, whose weights would make them noisy. Each row's own distribution forecasts them
too, so the training galaxies need only say by what factor such forecasts are off.
"""

from typing import Any

import numpy as np

from skysieve.arrays import Floats
from skysieve.photoz.distributions import LEVELS, probability_below
from skysieve.photoz.metrics import OUTLIER_KEYS, Outcomes

# The factor varies less between galaxies than the accuracy does, so it takes milder weights. On
# eight selections of deep training sets, this cut the outlier share's error from 33% to 21%.
_WEIGHT_POWER = 0.5


def forecasts_of(z_phot: Floats, quantiles: Floats) -> Floats:
    """Return each row's expected dz squared, and its chance of passing each outlier cut."""
    centres = z_phot[:, np.newaxis]
    middles, widths = (quantiles[:, 1:] + quantiles[:, :-1]) / 2, np.diff(quantiles)
    columns: list[Floats] = [(np.square(middles - centres) + widths**2 / 12) @ np.diff(LEVELS)]
    for limit in OUTLIER_KEYS.values():
        ends = np.hstack([(centres - limit) / (1 + limit), (centres + limit) / (1 - limit)])
        columns.append(1 - np.diff(probability_below(quantiles, ends))[:, 0])
    return np.column_stack(columns).astype(np.float32)


def expected_metrics(
    outcomes: Outcomes, weights: Floats, forecasts: Floats | None, catalog_forecasts: Floats
) -> dict[str, Any]:
    """The first three describe the training galaxies. Without `forecasts`, weights do it all."""
    found = outcomes.metrics(weights)
    if forecasts is None:
        return found
    errors, mild = outcomes.z_phot - outcomes.z_spec, weights**_WEIGHT_POWER
    passed = (np.abs(errors) > limit * (1 + outcomes.z_spec) for limit in OUTLIER_KEYS.values())
    columns = ("rms", *OUTLIER_KEYS), (np.square(errors), *passed), forecasts.T, catalog_forecasts.T
    for name, actual, forecast, wanted in zip(*columns, strict=True):
        if (total := mild @ forecast) > 0:
            factor, scale = mild @ actual / total, wanted.mean(dtype=float)
            value = float(scale * factor)
            error = float(scale * np.linalg.norm(mild * (actual - factor * forecast)) / total)
            if name == "rms":
                value, error = value**0.5, error / (2 * value**0.5)
            found |= {
                name: min(value, 1) if name in OUTLIER_KEYS else value,
                f"{name}_error": error,
            }
    return found
