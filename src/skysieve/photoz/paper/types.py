"""The paper's types: two k-means clusters of colours, of which the redder is early."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from skysieve.arrays import Floats
from skysieve.catalog.galaxies import Galaxies
from skysieve.errors import InputError
from skysieve.photoz.evaluation import type_colours
from skysieve.photoz.measurements import colours_of
from skysieve.photoz.sample import FEWEST_GALAXIES, measurements_of, not_galaxies
from skysieve.photoz.training_range import robust_scaling

# A colour this many spreads from the median is a failed measurement, and could take a centre.
_WILD_SPREADS = 6


def _colours(mags: Floats, bands: tuple[str, ...]) -> Floats:
    """Return u-g, g-r, r-i, i-z and u-r, or their like."""
    return np.column_stack([colours_of(mags), type_colours(mags, bands)[0][:, 0]])


@dataclass(frozen=True)
class TypeClusters:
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
        tame = (np.abs(robust_scaling(colours)(colours)) < _WILD_SPREADS).all(axis=1)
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
