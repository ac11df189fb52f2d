"""The `paper` method's trained model: k-means types, and a network for each type."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from threadpoolctl import threadpool_limits

from skysieve.arrays import Floats
from skysieve.catalog.galaxies import Galaxies
from skysieve.errors import InputError
from skysieve.network.inputs import Scaling
from skysieve.photoz.distributions import LEVELS, interval, keep_positive, widen
from skysieve.photoz.estimates import Estimates
from skysieve.photoz.evaluation import type_colours
from skysieve.photoz.features import Inputs
from skysieve.photoz.measurements import colours_of, complete_rows
from skysieve.photoz.paper.regression import Regression
from skysieve.photoz.reference import Reference
from skysieve.photoz.sample import FEWEST_GALAXIES, measurements_of, not_galaxies
from skysieve.photoz.training_range import TrainingRange

# A colour this many spreads from the median is a failed measurement, and could take a centre.
_WILD_SPREADS = 6


def _colours(mags: Floats, bands: tuple[str, ...]) -> Floats:
    """Return u-g, g-r, r-i, i-z and u-r, or their like."""
    return np.column_stack([colours_of(mags), type_colours(mags, bands)[0][:, 0]])


@dataclass(frozen=True)
class TypeClusters:
    """The paper's types: two k-means clusters of colours, of which the redder is early."""

    kind: str
    bands: tuple[str, ...]
    centres: Floats
    """Shaped (2, colours): late, then early."""

    @classmethod
    def fit(
        cls, galaxies: Galaxies, kind: str, bands: tuple[str, ...], restarts: int, seed: int
    ) -> Self:
        # Only fitting needs scikit-learn, which takes a second to import.
        from sklearn.cluster import KMeans

        measured = measurements_of(galaxies, kind).in_bands(bands)
        colours = _colours(measured.mags[measured.complete & ~not_galaxies(galaxies)], bands)
        if len(np.unique(colours, axis=0)) < FEWEST_GALAXIES:
            raise InputError(
                f"k-means needs {FEWEST_GALAXIES} different galaxies with {kind} magnitudes in "
                "every band, and there are fewer. Choose another `paper.type_magnitudes`."
            )
        tame = (np.abs(Scaling.robust(colours)(colours)) < _WILD_SPREADS).all(axis=1)
        with threadpool_limits(1):
            fit = KMeans(2, n_init=restarts, random_state=seed).fit(colours[tame].astype(float))
        return cls(kind, bands, fit.cluster_centers_[np.argsort(fit.cluster_centers_[:, -1])])

    def mags(self, galaxies: Galaxies) -> Floats:
        return measurements_of(galaxies, self.kind).in_bands(self.bands).mags

    def p_early(self, galaxies: Galaxies) -> Floats:
        """Return 1 for early, 0 for late, and NaN where a band is missing."""
        colours = _colours(self.mags(galaxies), self.bands)
        late, early = (np.square(colours - centre).sum(axis=1) for centre in self.centres)
        return np.where(np.isnan(late), np.nan, early < late).astype(np.float32)


@dataclass(frozen=True)
class ZhangModel:
    method: ClassVar[str] = "paper"
    own_distributions: ClassVar[bool] = False

    inputs: Inputs
    types: TypeClusters
    range: TrainingRange
    early: Regression
    late: Regression
    offsets: Floats
    """Quantiles of z_spec - z_phot, shaped (2, levels): late, then early."""
    typed: bool = True
    """Whether the clusters are types. If not, they only choose the network."""
    reference: Reference | None = None

    def estimate(self, galaxies: Galaxies) -> Estimates:
        radii = (galaxies.petro_r50, galaxies.petro_r90)
        if any(radii[index] is None for index in self.inputs.radii):
            raise InputError(
                "The `paper` model uses Petrosian radii, which this catalogue lacks. Name them "
                "under `predict_columns`, or train with `paper: {use_sizes: false}`."
            )
        values = self.inputs.read(galaxies)
        features = self.inputs.features(values)
        p_early = self.types.p_early(self.inputs.corrected(galaxies))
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
        estimates = Estimates.flagged(z_phot, quantiles, p_early, *causes)
        return estimates if self.typed else estimates.untyped()
