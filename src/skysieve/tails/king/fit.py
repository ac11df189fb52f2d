"""A cluster's profile over a background and tails, fitted to counts by Poisson likelihood.

Radii are in arcminutes, and densities in stars per square arcminute.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.special import xlogy

from skysieve.arrays import Floats, Ints
from skysieve.tails.king_result import KingModel

# Places in the fitted vector, which are those of `KingModel`'s fields. The first three are logs.
CORE, TIDAL, DENSITY, BACKGROUND, TAILS, TAIL_SLOPE, SLOPE, TAIL_RADIUS = range(8)
_SHARES = slice(8, None)
# Of the outermost radius: well inside the first annulus, where the counts cannot see a core.
_SMALLEST_CORE = 1e-3
# From shallower than a collapsed core's envelope to steeper than a Gaussian can be told from.
_SLOPES = 1.2, 12
# Tails are not even. At 1 sigma, their stars per degree may halve or double over 6 tidal radii.
_TAIL_SLOPE_ERROR = 0.4
_STEP = 1e-6

Quantity = Callable[[KingModel], Any]
"""A number that depends smoothly on a model, such as the log of a radius."""


@dataclass(frozen=True)
class Annuli:
    """Counts in annuli. Each is cut into thinner rings, over which the model is averaged."""

    edges: Floats
    """Inner and outer radius, shaped (annuli, 2)."""
    counts: Floats
    ring_radii: Floats
    ring_areas: Floats
    """The covered sky, shaped (annuli, rings)."""
    group: Ints
    """Where the stars are split by magnitude, an annulus has a row for each group that is whole."""
    field_share: Floats
    """That group's share of the field's stars."""

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, rows: Any) -> "Annuli":
        return Annuli(*(array[rows] for array in vars(self).values()))

    @property
    def areas(self) -> Floats:
        return np.asarray(self.ring_areas.sum(axis=1))

    @property
    def radii(self) -> Floats:
        return np.asarray((self.ring_radii * self.ring_areas).sum(axis=1) / self.areas)

    def expected(self, model: KingModel, share: Any = 1) -> Floats:
        """`share` is each row's part of the cluster. A batch of models gives a batch of rows."""
        own = model.cluster(self.ring_radii) + model.tail_density(self.ring_radii)
        field = (model.background * self.ring_areas).sum(axis=-1) * self.field_share
        return np.asarray(share * (own * self.ring_areas).sum(axis=-1) + field + 1e-9)


def deviance_residuals(counts: Floats, expected: Floats) -> Floats:
    """Their squares add up to -2 ln(Poisson likelihood), less that of a perfect model."""
    squares = 2 * (xlogy(counts, counts / expected) - counts + expected)
    return np.asarray(np.sign(counts - expected) * np.sqrt(np.maximum(squares, 0)))


class Range(NamedTuple):
    """A quantity's bounds at 2 and 1 sigma either side of its best value. None is no bound."""

    lowest: float | None
    low: float | None
    best: float
    high: float | None
    highest: float | None


class _Solution(NamedTuple):
    vector: Floats
    deviance: float
    jacobian: Floats


class ProfileFit:
    """The best model, and how far the likelihood lets any quantity stray from it.

    `held` gives the places in the vector that are not fitted, with their values. `background` is
    a prior, as a density and its error. Backgrounds and tails are fitted in units of the outer
    density, and the vector ends with the log of each further group's stars over the first's.
    """

    def __init__(
        self,
        annuli: Annuli,
        held: Mapping[int, float],
        background: tuple[float, float] = (0, np.inf),
    ) -> None:
        self.annuli, self._background = annuli, background
        outer, groups = annuli.edges[:, 1].max(), annuli.group.max() + 1
        far = annuli.radii >= np.median(annuli.radii[annuli.group == groups - 1])
        self._unit = (annuli.counts[far].sum() + 1) / (annuli.areas * annuli.field_share)[far].sum()
        limits: list[Any] = [*np.log(outer * np.array([(_SMALLEST_CORE, 1), (0.01, 10)]))]
        limits += [(-30, 30), (0, np.inf), (0, np.inf), (-1, 4), _SLOPES, (0, np.inf)]
        self._limits = np.transpose(limits + [(-15, 15)] * (groups - 1))
        held = {TAIL_RADIUS: 0} | dict(held) | ({TAIL_SLOPE: 1} if TAILS in held else {})
        self._free = ~np.isin(np.arange(self._limits.shape[1]), list(held))
        solutions = []
        for start in self._starts(groups):
            start[list(held)] = list(held.values())
            solutions.append(self._solve(start))
        self._best = min(solutions, key=lambda solution: solution.deviance)
        self.deviance = self._best.deviance
        self.model = KingModel(*(float(np.squeeze(a)) for a in self._model(self._best.vector)))
        self.shares = self._shares(self._best.vector)
        """Each group's part of the cluster."""

    def _starts(self, groups: int) -> list[Floats]:
        """Guess a loose cluster and a concentrated one, from the group that reaches farthest in."""
        annuli = self.annuli
        whole = annuli.edges[:, 0] >= annuli.edges[annuli.group == groups - 1, 0].min()
        stars = np.bincount(annuli.group[whole], annuli.counts[whole], groups) + 1
        first = annuli[annuli.group == annuli.group.min()]
        excess = first.counts - self._unit * first.areas * first.field_share
        within = np.maximum.accumulate(np.cumsum(excess))
        half = max(first.radii[np.argmax(within >= within[-1] / 2)], first.edges[-1, 1] / 100)
        density = (first.counts / first.areas)[first.radii <= max(half, first.radii[0])].mean()
        peak = max(density * stars.sum() / stars[0], self._unit)
        rest = np.r_[0.7, 0.1, 1, 3, 0, np.log(stars[1:] / stars[0])]
        return [
            np.r_[np.log([core * half, tidal * half, rise * peak]), rest]
            for core, tidal, rise in ((1, 3, 2), (0.3, 8, 10))
        ]

    @cached_property
    def _scatter(self) -> tuple[float, int]:
        expected = self.annuli.expected(self.model, self.shares[self.annuli.group])
        full = expected >= 3
        squares = np.sum(((self.annuli.counts - expected) ** 2 / expected)[full])
        return float(squares), max(int(full.sum() - self._free.sum()), 1)

    @property
    def misfit(self) -> float:
        """Pearson's chi-squared per degree of freedom, over the annuli with enough stars."""
        return self._scatter[0] / self._scatter[1]

    @property
    def inflation(self) -> float:
        return error_inflation(*self._scatter)

    def error(self, quantity: Quantity) -> float:
        """Return the standard error that the likelihood's curvature gives."""
        values = np.ravel(quantity(self._model(self._nudged(self._best.vector))))
        weights = (values[1:] - values[0]) / _STEP @ np.linalg.pinv(self._best.jacobian)
        return float(self.inflation * np.linalg.norm(weights))

    def range(self, quantity: Quantity, most: float = np.inf) -> Range:
        """Bound a quantity by profile likelihood. A bound beyond `most` is no bound."""
        best = float(np.squeeze(quantity(self.model)))
        low, lowest = self._bounds(quantity, best, -1, np.inf)
        high, highest = self._bounds(quantity, best, 1, most - best)
        return Range(lowest, low, best, high, highest)

    def _bounds(
        self, quantity: Quantity, best: float, side: int, farthest: float
    ) -> tuple[float | None, float | None]:
        """Pull the quantity away in steps of about 0.6 sigma, refitting all else each time."""
        vector, offsets, sigmas = self._best.vector, [0.0], [0.0]
        step = float(np.clip(0.6 * self.error(quantity), 0.002, 0.25))
        for _ in range(25):
            if sigmas[-1] >= 2 or offsets[-1] >= farthest:
                break
            goal = best + side * (offsets[-1] + step)
            found = self._solve(vector, (quantity, goal, step / 10))
            offset = side * (float(np.squeeze(quantity(self._model(found.vector)))) - best)
            sigma = np.sqrt(max(found.deviance - self.deviance, 0)) / self.inflation
            if sigma - sigmas[-1] > 1.2 and step > 0.002:
                step /= 2
                continue
            if offset < offsets[-1] + step / 20:  # The model can go no farther.
                break
            step = min(step * 0.6 / max(sigma - sigmas[-1], 0.3), 0.7)
            vector, offsets, sigmas = found.vector, [*offsets, offset], [*sigmas, sigma]
        near, far = np.interp([1, 2], np.maximum.accumulate(sigmas), offsets, right=np.inf)
        return (
            float(best + side * near) if near < farthest else None,
            float(best + side * far) if far < farthest else None,
        )

    def _model(self, vector: Floats) -> KingModel:
        """A batch of vectors gives one model whose fields broadcast against the rings."""
        fields = np.moveaxis(vector, -1, 0)[..., np.newaxis, np.newaxis]
        return KingModel(*np.exp(fields[:3]), *self._unit * fields[3:5], *fields[5:8])

    def _shares(self, vector: Floats) -> Floats:
        stars = np.exp(np.insert(vector[..., _SHARES], 0, 0, axis=-1))
        return np.asarray(stars / stars.sum(axis=-1, keepdims=True))

    def _nudged(self, vector: Floats) -> Floats:
        """Return the vector, and then a copy with a small step in each fitted place."""
        return np.asarray(vector + _STEP * np.eye(len(vector) + 1, len(vector), -1))[
            np.r_[True, self._free]
        ]

    def _solve(self, start: Floats, pull: tuple[Quantity, float, float] | None = None) -> _Solution:
        """Fit, with perhaps a spring of some tolerance that pulls a quantity toward a goal."""
        vector, free = start.copy(), self._free
        slopes = np.zeros(0)

        def residuals(values: Floats) -> Floats:
            nonlocal slopes
            vector[free] = values
            batch = self._nudged(vector)  # One pass gives the Jacobian too.
            model = self._model(batch)
            expected = self.annuli.expected(model, self._shares(batch)[:, self.annuli.group])
            rows = np.c_[
                deviance_residuals(self.annuli.counts, expected),
                (np.ravel(model.background) - self._background[0]) / self._background[1],
                (batch[:, TAIL_SLOPE] - 1) / _TAIL_SLOPE_ERROR,
                (np.ravel(pull[0](model)) - pull[1]) / pull[2] if pull else np.zeros(len(batch)),
            ]
            slopes = (rows[1:] - rows[0]).T / _STEP
            return np.asarray(rows[0])

        least, most = self._limits[:, free]
        first = np.clip(vector[free], least, most)
        result = least_squares(
            residuals, first, lambda _: slopes, (least, most), ftol=2e-5, max_nfev=80
        )
        vector[free] = result.x
        return _Solution(vector, float(np.sum(result.fun[:-1] ** 2)), result.jac)


def error_inflation(chi_squared: float, freedom: int) -> float:
    """Return what errors are multiplied by: 1, unless a model fits worse than chance allows."""
    misfit = chi_squared / freedom
    return float(np.sqrt(misfit)) if misfit > 1 + 3 * np.sqrt(2 / freedom) else 1.0
