"""King's (1962) profile over a background and tails, fitted to counts by Poisson likelihood.

Radii are in arcminutes, and densities in stars per square arcminute.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import brentq, least_squares
from scipy.special import xlogy

from skysieve.arrays import Bools, Floats
from skysieve.tails.king_result import KingModel

CORE, TIDAL = 0, 1
# Of the outermost radius: well inside the first annulus, where the counts cannot see a core.
_SMALLEST_CORE = 1e-3


@dataclass(frozen=True)
class Annuli:
    """Counts in annuli. Each is cut into thinner rings, over which the model is averaged."""

    edges: Floats
    """Inner and outer radius, shaped (annuli, 2)."""
    counts: Floats
    ring_radii: Floats
    ring_areas: Floats
    """The covered sky, shaped (annuli, rings)."""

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

    def expected(self, model: KingModel) -> Floats:
        return np.asarray((model.density(self.ring_radii) * self.ring_areas).sum(axis=1) + 1e-9)


def deviance_residuals(counts: Floats, expected: Floats) -> Floats:
    """Their squares add up to -2 ln(Poisson likelihood), less that of a perfect model."""
    squares = 2 * (xlogy(counts, counts / expected) - counts + expected)
    return np.asarray(np.sign(counts - expected) * np.sqrt(np.maximum(squares, 0)))


@dataclass(frozen=True)
class _Solution:
    vector: Floats
    deviance: float
    jacobian: Floats


class KingFit:
    """The best model, and how far the likelihood lets each radius stray from it.

    The fitted vector holds the logs of both radii and of the central density, then the background
    and the tails in units of the outer density.
    """

    def __init__(self, annuli: Annuli, with_tails: bool) -> None:
        self.annuli, self.with_tails = annuli, with_tails
        outer, density = annuli.edges[-1, 1], annuli.counts / annuli.areas
        far = annuli.radii >= np.median(annuli.radii)
        self._unit = (annuli.counts[far].sum() + 1) / annuli.areas[far].sum()
        self._free = np.array([True, True, True, True, with_tails])
        self._least = np.r_[np.log([_SMALLEST_CORE * outer, outer / 100]), -30, 0, 0]
        self._most = np.r_[np.log([outer, 10 * outer]), 30, np.inf, np.inf]

        excess = np.maximum.accumulate(np.cumsum(annuli.counts - self._unit * annuli.areas))
        half = max(annuli.radii[np.argmax(excess >= excess[-1] / 2)], outer / 100)
        peak = max(density[annuli.radii <= max(half, annuli.radii[0])].mean(), self._unit)
        starts = (
            np.r_[np.log([core * half, tidal * half, rise * peak]), 0.9, 0.1 * with_tails]
            for core, tidal, rise in ((1, 3, 2), (0.3, 8, 10))
        )
        solutions = (self._solve(start, self._free) for start in starts)
        self._best = min(solutions, key=lambda solution: solution.deviance)
        self.model = self._model(self._best.vector)

    @cached_property
    def misfit(self) -> float:
        """Pearson's chi-squared per degree of freedom, over the annuli with enough stars."""
        expected = self.annuli.expected(self.model)
        full = expected >= 3
        freedom = full.sum() - self._free.sum()
        return float(
            np.sum(((self.annuli.counts - expected) ** 2 / expected)[full]) / max(freedom, 1)
        )

    @cached_property
    def inflation(self) -> float:
        """What errors are multiplied by: 1, unless the model fits worse than chance allows."""
        freedom = max(np.sum(self.annuli.expected(self.model) >= 3) - self._free.sum(), 1)
        return float(np.sqrt(self.misfit)) if self.misfit > 1 + 3 * np.sqrt(2 / freedom) else 1.0

    def error(self, gradient: tuple[float, ...]) -> float:
        """Return the standard error of a linear function of the fitted vector."""
        weights = np.array(gradient)[self._free] @ np.linalg.pinv(self._best.jacobian)
        return float(self.inflation * np.linalg.norm(weights))

    @property
    def background_error(self) -> float:
        return self.error((0, 0, 0, self._unit, 0))

    @property
    def outer_density(self) -> float:
        """The background and the tails together, at the last annulus."""
        return float(self.model.surroundings(self.annuli.radii[-1]))

    def bound(self, radius: int, sigmas: float, end: float | None = None) -> float | None:
        """Return the CORE or TIDAL radius that is `sigmas` above the best, by profile likelihood.

        Negative `sigmas` look below it. None means that the data allow `end`, which by default is
        the end of the range searched.
        """
        best = self._best.vector[radius]
        last = np.log(end) if end else (self._most if sigmas > 0 else self._least)[radius]
        if (last - best) * sigmas <= 0:
            return None
        free = self._free & (np.arange(len(self._free)) != radius)
        tried = {best: self._best}

        def shortfall(value: float) -> float:
            if value not in tried:
                start = tried[min(tried, key=lambda known: abs(known - value))].vector
                tried[value] = self._solve(np.where(free == self._free, start, value), free)
            worse = max(tried[value].deviance - self._best.deviance, 0)
            return float(abs(sigmas) - np.sqrt(worse) / self.inflation)

        step = np.clip(1.2 * abs(sigmas) * self.error(tuple(np.eye(5)[radius])), 0.01, 0.5)
        near = best
        while near != last:
            far = near + np.sign(sigmas) * step if step < abs(last - near) else last
            if shortfall(far) < 0:
                return float(np.exp(brentq(shortfall, near, far, xtol=step / 50)))
            near, step = far, 1.5 * step
        return None

    def _model(self, vector: Floats) -> KingModel:
        return KingModel(*np.exp(vector[:3]).tolist(), *(self._unit * vector[3:]).tolist())

    def _solve(self, start: Floats, free: Bools) -> _Solution:
        vector = np.clip(start, self._least, self._most)

        def residuals(values: Floats) -> Floats:
            vector[free] = values
            return deviance_residuals(self.annuli.counts, self.annuli.expected(self._model(vector)))

        bounds = (self._least[free], self._most[free])
        result = least_squares(residuals, vector[free], bounds=bounds, ftol=1e-5, max_nfev=100)
        vector[free] = result.x
        return _Solution(vector, 2 * result.cost, result.jac)
