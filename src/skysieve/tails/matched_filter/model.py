"""The matched filter as a look-up table in colour and magnitude."""

from dataclasses import dataclass

import numpy as np

from skysieve.arrays import Floats, Ints
from skysieve.catalog.stars import Stars
from skysieve.storage import BundleFormat, PathLike
from skysieve.tails.candidates import fold_of
from skysieve.tails.diagram import Diagram
from skysieve.tails.scores import Scores

_FORMAT = BundleFormat("matched filter", 1)


@dataclass(frozen=True)
class MatchedFilter:
    diagram: Diagram
    ratios: Floats
    """Cluster over field density, as (folds, cells). Each table is made without its fold."""
    seed: int
    member_odds: float
    max_weight: float

    def ratio(self, folds: Ints, cells: Ints) -> Floats:
        return np.asarray(self.ratios[folds, cells])

    def score(self, stars: Stars) -> Scores:
        ratio = self.ratio(fold_of(stars, self.seed), self.diagram.cells(stars))
        return Scores.from_ratio(ratio, self.member_odds, self.max_weight)

    def save(self, path: PathLike) -> None:
        _FORMAT.save(path, self)


def load(path: PathLike) -> MatchedFilter:
    return _FORMAT.load(path, MatchedFilter)
