"""What a method says of each star, and the sums of it that maps are made from."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Protocol, Self

import numpy as np

from skysieve.arrays import Bools, Floats, Ints
from skysieve.catalog.stars import Stars
from skysieve.sky.grid import Grid
from skysieve.storage import BundleFormat, PathLike
from skysieve.tails.methods import method_named

_FORMAT = BundleFormat("set of pixel sums", 1)


@dataclass(frozen=True)
class Scores:
    probability: Floats
    """Membership from photometry alone, for a star drawn from the candidate circle."""
    weight: Floats
    """What the map sums. Never negative, and 0 for a star that the map leaves out."""
    mapped: Bools
    """Whether the map counts the star."""

    @classmethod
    def from_ratio(cls, ratio: Floats, member_odds: float, max_weight: float) -> Self:
        """Score by the ratio of cluster to field density, given members per contaminant."""
        odds = ratio * np.float32(member_odds)
        return cls(odds / (1 + odds), np.minimum(ratio, max_weight), np.ones(len(ratio), bool))

    def only(self, keep: Bools) -> Self:
        """Leave the other stars out of the map."""
        return type(self)(self.probability, self.weight * keep, self.mapped & keep)


class Model(Protocol):
    def score(self, stars: Stars) -> Scores: ...

    def save(self, path: PathLike) -> None: ...


def load_model(method: str, path: PathLike) -> Model:
    model: Model = method_named(method).module("model").load(path)
    return model


@dataclass(frozen=True)
class Sums:
    """Per-pixel totals over the mapped stars. They add, so regions can be scored apart."""

    grid: Grid
    powers: Floats
    """Sums of weight to the powers 0, 1, 2 and 3, shaped (4, rows, columns)."""

    @classmethod
    def empty(cls, grid: Grid) -> Self:
        return cls(grid, np.zeros((4, *grid.shape)))

    @classmethod
    def of(cls, grid: Grid, pixels: Ints, scores: Scores) -> Self:
        weight = scores.weight.astype(np.float64)
        squared = weight * weight
        terms = (scores.mapped.astype(np.float64), weight, squared, squared * weight)
        return cls(grid, np.stack([grid.sum(pixels, term) for term in terms]))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.grid, self.powers + other.powers)

    @property
    def count(self) -> Floats:
        return np.asarray(self.powers[0])

    @property
    def weight(self) -> Floats:
        return np.asarray(self.powers[1])

    def save(self, path: PathLike) -> None:
        flat = self.powers.reshape(4, -1)
        occupied = np.flatnonzero(flat[0])
        _FORMAT.write(path, {"pixels": occupied, "powers": flat[:, occupied]}, asdict(self.grid))

    @classmethod
    def merged(cls, paths: Sequence[PathLike]) -> Self:
        """Add up the regions' files."""
        return sum(map(cls.load, paths[1:]), cls.load(paths[0]))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        arrays, grid = _FORMAT.read(path)
        sums = cls.empty(Grid(**grid))
        sums.powers.reshape(4, -1)[:, arrays["pixels"]] = arrays["powers"]
        return sums
