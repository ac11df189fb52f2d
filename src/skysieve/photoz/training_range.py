"""Where the training set ends, and what becomes of estimates beyond it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skysieve.arrays import Floats
from skysieve.network.inputs import Scaling

MAX_FAINTER_MAG = 1.0
"""A galaxy that is more than this past the training set's faint end gets no estimate."""
_LEAST_WIDENING, _MOST_WIDENING, _WIDENING_PER_SPREAD = 1.2, 3.0, 0.4


@dataclass(frozen=True)
class TrainingRange:
    """Limits on each feature. The first feature is the reference magnitude."""

    low: Floats
    high: Floats
    spread: Floats

    @classmethod
    def of(cls, features: Floats) -> Self:
        """A few stray galaxies teach a network nothing, so they do not extend the range."""
        spread = Scaling.robust(features).deviation
        stray = max(2, len(features) // 1000)
        ordered = np.sort(features, axis=0)
        low = np.maximum(ordered[0], ordered[stray] - spread)
        return cls(low, np.minimum(ordered[-1], ordered[-1 - stray] + spread), spread)

    def clip(self, features: Floats) -> Floats:
        return np.clip(features, self.low, self.high)

    def widening(self, features: Floats) -> Floats:
        """Return what to multiply each interval by: 1 inside the range, and NaN for no estimate."""
        beyond = np.maximum(self.low - features, features - self.high) / self.spread
        excess = np.fmax.reduce(beyond, axis=1, initial=0)
        wider = np.minimum(_LEAST_WIDENING + _WIDENING_PER_SPREAD * excess, _MOST_WIDENING)
        too_faint = features[:, 0] > self.high[0] + MAX_FAINTER_MAG
        return np.select([too_faint, excess > 0], [np.nan, wider], 1).astype(np.float32)
