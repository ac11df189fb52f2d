"""How a method's weights respond to cluster members, measured on the candidates."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import isotonic_regression

from skysieve.arrays import Floats
from skysieve.errors import InputError
from skysieve.storage import Record
from skysieve.tails.candidates import Contrast
from skysieve.tails.scores import Model

# Each bin's count of candidates is then known to 13%.
_STARS_PER_BIN = 60


@dataclass(frozen=True)
class Response(Record):
    member_weights: Floats
    """The candidates' weights."""
    membership: Floats
    """Each candidate's calibrated chance of being a member."""
    mean_weight: float
    """What one member adds to the map, on average."""
    relative_error: float
    """Of `mean_weight`, from the finite number of candidates."""
    probabilities: Floats
    density_ratios: Floats
    """The ratio of cluster to field density among stars with each of `probabilities`."""

    @classmethod
    def measure(cls, model: Model, contrast: Contrast) -> Self:
        candidates, field = model.score(contrast.candidates), model.score(contrast.field)
        mean = contrast.member_mean(candidates.weight, field.weight)
        if not mean > 0:
            raise InputError(
                "The candidates' photometry does not differ from the field's, so members cannot "
                "be weighted. Check tails.cluster and tails.sample.candidate_radius_deg."
            )
        scatter = np.sum((candidates.weight - mean) ** 2, dtype=float)
        scatter += contrast.field_share**2 * np.sum((field.weight - mean) ** 2, dtype=float)

        count = max(len(contrast.candidates) // _STARS_PER_BIN, 1)
        edges = np.unique(np.quantile(candidates.probability, np.arange(count) / count))
        inside, outside = (
            np.searchsorted(edges[1:], each.probability, "right") for each in (candidates, field)
        )
        seen = np.maximum(np.bincount(inside, minlength=len(edges)), 1)
        due = (np.bincount(outside, minlength=len(edges)) + 0.5) * contrast.field_share
        odds = np.maximum(_rising_ratio(seen, due) - 1, 0)
        return cls(
            member_weights=candidates.weight.astype(float),
            membership=(odds / (1 + odds))[inside],
            mean_weight=mean,
            relative_error=float(np.sqrt(scatter) / contrast.members / mean),
            probabilities=np.bincount(inside, candidates.probability, len(edges)) / seen,
            density_ratios=odds * contrast.contaminants / contrast.members,
        )

    def moment(self, power: int) -> float:
        """Return the members' mean weight to a power, per unit of their mean weight."""
        totals = [self.membership @ self.member_weights**n for n in (power, 1)]
        return float(totals[0] / totals[1])

    def density_ratio(self, probability: Floats) -> Floats:
        return np.asarray(np.interp(probability, self.probabilities, self.density_ratios))


def _rising_ratio(seen: Floats, due: Floats) -> Floats:
    return np.asarray(isotonic_regression(seen / due, weights=due).x)
