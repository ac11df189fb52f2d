"""What a method says about each galaxy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntFlag
from typing import Any, Self

import numpy as np

from skysieve.arrays import Bools, Floats, Ints
from skysieve.photoz.distributions import interval
from skysieve.photoz.points import ODDS_LIMIT, is_ambiguous, mode, probability_near

REDSHIFT_EDGES = np.linspace(0, 8, 1601)
"""The bins in which a catalogue's estimates are counted."""


class Flag(IntFlag):
    """The bits of `flag`. 0 means that nothing is wrong."""

    MISSING_INPUT = 1
    OUT_OF_RANGE = 2
    NO_ESTIMATE = 4
    NOT_A_GALAXY = 8
    UNSUPPORTED = 16
    AMBIGUOUS = 32


FLAG_MEANINGS = {
    Flag.MISSING_INPUT: "a magnitude, error or radius that the model uses is missing",
    Flag.OUT_OF_RANGE: "an input lies outside the range of the training set",
    Flag.NO_ESTIMATE: "no redshift is given",
    Flag.NOT_A_GALAXY: "the catalogue's class, or a redshift near 0, shows a star or quasar",
    Flag.UNSUPPORTED: "too few training galaxies are like this one",
    Flag.AMBIGUOUS: "the distribution has rival peaks, or is too wide for one estimate",
}


@dataclass(frozen=True)
class Estimates:
    z_phot: Floats
    """NaN where there is no estimate."""
    quantiles: Floats
    """The redshift distributions, at `distributions.LEVELS`."""
    p_early: Floats
    """The probability of the early type, or NaN. k-means gives only 0 or 1."""
    flag: Ints
    support: Floats | None = None
    """The training set's density over the catalogue's. Only `CatalogEstimates` can tell it."""

    @classmethod
    def flagged(cls, z_phot: Floats, quantiles: Floats, p_early: Floats, *causes: Bools) -> Self:
        """`causes` are the rows with missing inputs, out of range, and that are not galaxies."""
        missing, outside, not_galaxy = causes
        absent = np.isnan(z_phot) | not_galaxy
        bits = {
            Flag.MISSING_INPUT: missing,
            Flag.OUT_OF_RANGE: outside,
            Flag.NO_ESTIMATE: absent,
            Flag.NOT_A_GALAXY: not_galaxy,
            Flag.AMBIGUOUS: is_ambiguous(quantiles, z_phot) & ~absent,
        }.items()
        return cls(
            np.where(absent, np.nan, z_phot).astype(np.float32),
            np.where(absent[:, np.newaxis], np.nan, quantiles).astype(np.float32, copy=False),
            np.where(not_galaxy, np.nan, p_early).astype(np.float32),
            np.sum([bit.value * rows for bit, rows in bits], axis=0, dtype=np.int16),
        )

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        columns = zip(*(part.arrays().values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(**{name: array[rows] for name, array in self.arrays().items()})

    def arrays(self) -> dict[str, Any]:
        return {name: array for name, array in vars(self).items() if array is not None}

    def untyped(self) -> Self:
        return replace(self, p_early=np.full_like(self.p_early, np.nan))

    @property
    def early(self) -> Bools:
        return self.p_early >= 0.5

    @property
    def late(self) -> Bools:
        return self.p_early < 0.5

    @property
    def z_low(self) -> Floats:
        return interval(self.quantiles, 68)[0]

    @property
    def z_high(self) -> Floats:
        return interval(self.quantiles, 68)[1]

    @property
    def z_mode(self) -> Floats:
        return mode(self.quantiles)

    @property
    def odds(self) -> Floats:
        near = probability_near(self.quantiles, self.z_phot[:, np.newaxis], ODDS_LIMIT)
        return near[:, 0].astype(np.float32)
