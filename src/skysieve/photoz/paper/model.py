"""The `paper` method's trained model: k-means types, and a network for each type."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.galaxies import Galaxies
from skysieve.errors import InputError
from skysieve.photoz.distributions import LEVELS, interval, keep_positive, widen
from skysieve.photoz.estimates import Estimates
from skysieve.photoz.features import Inputs
from skysieve.photoz.measurements import complete_rows
from skysieve.photoz.paper.regression import Regression
from skysieve.photoz.paper.types import TypeClusters
from skysieve.photoz.sample import measurements_of, not_galaxies
from skysieve.photoz.training_range import TrainingRange


@dataclass(frozen=True)
class ZhangModel:
    method: ClassVar[str] = "paper"

    inputs: Inputs
    types: TypeClusters
    range: TrainingRange
    early: Regression
    late: Regression
    offsets: Floats
    """Quantiles of z_spec - z_phot, shaped (2, levels): late, then early."""

    def estimate(self, galaxies: Galaxies) -> Estimates:
        radii = (galaxies.petro_r50, galaxies.petro_r90)
        if any(radii[index] is None for index in self.inputs.radii):
            raise InputError(
                "The `paper` model uses Petrosian radii, which this catalogue lacks. Name them "
                "under `predict_columns`, or train with `paper: {use_sizes: false}`."
            )
        values = self.inputs.values(measurements_of(galaxies, self.inputs.kind))
        features, p_early = self.inputs.features(values), self.types.p_early(galaxies)
        missing = ~complete_rows(values) | np.isnan(p_early)
        widening = self.range.widening(features)
        z_phot = np.full(len(values), np.nan, np.float32)
        quantiles = np.full((len(values), len(LEVELS)), np.nan, np.float32)
        for value, regression in enumerate((self.late, self.early)):
            rows = (p_early == value) & ~missing & np.isfinite(widening)
            z_phot[rows] = regression.z_phot(features[rows])
            quantiles[rows] = z_phot[rows, np.newaxis] + self.offsets[value]
        quantiles = keep_positive(widen(quantiles, widening))
        # A network's output can fall below zero, where no interval reaches.
        z_phot = np.maximum(z_phot, interval(quantiles, 68)[0])
        causes = (missing, widening != 1, not_galaxies(galaxies))
        return Estimates.flagged(z_phot, quantiles, p_early, *causes)
