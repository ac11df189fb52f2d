"""The one fitter: a stream's track, width, density, motions and distance as smooth functions."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import logsumexp, softmax

from skysieve.arrays import Bools, Floats, Ints
from skysieve.tails.debris.freedom import Freedom, Freedoms
from skysieve.tails.debris.likelihood import Exposure, Pairs
from skysieve.tails.debris.scene import StreamScene
from skysieve.tails.debris.strands import NODE_DEG, Sections, Strands, Warp

_FUNCTIONS = len(Warp._fields)
_LOGARITHMS = [n for n, name in enumerate(Warp._fields) if name.startswith("log_")]
# For derivatives. It is small beside every function's error, and large beside float32's.
_NUDGE = 1e-3
# A round ends when a step gains less than this in log likelihood.
_CONVERGED, _MOST_STEPS = 0.05, 8
# Stars whose odds are lower, even when the stream is blurred, are thinned in proportion.
_SURE_ODDS = 0.01
# The chance that a stream runs on past the sky that is being fitted.
_ENDLESS = 0.6
_DRAWS = 16


@dataclass(frozen=True)
class StreamFit:
    guide: Strands
    bases: Floats
    """Shaped (functions, nodes, coefficients)."""
    coefficients: Floats
    covariance: Floats
    gains: Floats
    """Each node's log likelihood ratio."""
    further_stars: float
    """Of the scene's further population."""
    log_evidence: float = 0.0
    seeded: tuple[Floats, ...] | None = None
    """The coefficients' prior mean and precision, if they are not 0 and 1."""
    blur: Floats | None = None
    """At each node, what to add to the width and to the spread in motion."""

    @classmethod
    def start(cls, guide: Strands, freedoms: Freedoms, further_stars: float = 0.0) -> Self:
        parts = [freedoms.get(name, Freedom()).basis(guide.phi1) for name in Warp._fields]
        edges = np.cumsum([0, *(part.shape[1] for part in parts)])
        bases = np.zeros((_FUNCTIONS, len(guide.phi1), edges[-1]))
        for number, part in enumerate(parts):
            bases[number, :, edges[number] : edges[number + 1]] = part
        none = np.zeros(edges[-1])
        return cls(guide, bases, none, np.eye(len(none)), np.ones(len(guide.phi1)), further_stars)

    def blurred(self) -> Self:
        """Widen the stream by its own errors, so that it catches stars where it is unsure."""
        errors = self.errors
        motion = np.hypot(errors.motion1, errors.motion2) / np.sqrt(2)
        return replace(self, blur=np.array([errors.across, motion], "f4"))

    @property
    def prior_pull(self) -> tuple[Floats, Floats]:
        """Return the coefficients' offsets from their prior mean, and the prior's precision."""
        mean, precision = self.seeded or (0, np.eye(len(self.coefficients)))
        return self.coefficients - mean, precision

    @property
    def penalty(self) -> float:
        offsets, precision = self.prior_pull
        return float(offsets @ precision @ offsets / 2)

    @cached_property
    def warp(self) -> Floats:
        return np.asarray(self.bases @ self.coefficients)

    @cached_property
    def strands(self) -> Strands:
        return self.guide.with_sections(self.guide.sections.warped(Warp(*self.warp)))

    @cached_property
    def node_covariance(self) -> Floats:
        """Of the functions with each other, shaped (nodes, functions, functions)."""
        spread = [
            each[:, own] @ self.covariance[own]
            for each, own in zip(self.bases, self.owned, strict=True)
        ]
        return np.asarray(np.stack(spread, axis=1) @ self.bases.transpose(1, 2, 0))

    @property
    def owned(self) -> Bools:
        """Say which coefficients are each function's."""
        return np.asarray(self.bases[:, :: round(1 / NODE_DEG)].any(axis=1))

    @property
    def errors(self) -> Warp:
        return Warp(*np.sqrt(np.einsum("nii->in", self.node_covariance)))

    def side(self, sign: int) -> Ints:
        """Return the nodes on one side of the origin, from it outward."""
        return np.flatnonzero(sign * self.guide.phi1 > 0)[::sign]

    def end_logs(self, sign: int) -> Floats:
        """Return the log posterior, unnormalised, of ending after 0, 1, 2... of a side's nodes."""
        gains = np.append(0, np.cumsum(self.gains[self.side(sign)]))
        prior = np.full(len(gains), (1 - _ENDLESS) / len(gains))
        prior[-1] += _ENDLESS
        return np.asarray(gains + np.log(prior))

    @cached_property
    def survival(self) -> Floats:
        """The chance that the stream reaches each node."""
        chance = np.empty(len(self.gains))
        for sign in (1, -1):
            chance[self.side(sign)] = 1 - np.cumsum(softmax(self.end_logs(sign)))[:-1]
        return np.maximum(chance, 0)


class _Problem:
    """The stars near one version of a stream, which stay the same while it is improved."""

    def __init__(self, fit: StreamFit, scene: StreamScene, thinned: bool = True) -> None:
        errors, strands, stars = fit.errors, fit.strands, scene.stars
        unsure = np.minimum(errors.across, 2 * strands.width_deg)
        motion = np.minimum(np.hypot(errors.motion1, errors.motion2), 0.5)
        self.blur, self.free = fit.blur, np.flatnonzero(fit.owned.any(axis=1))
        own = self._blurred(strands.sections, slice(None))
        wide = strands.with_sections(own.blurred(np.hypot(unsure, 0.6 * own.width), motion))
        pairs = Pairs.of(stars, wide)
        rough = np.bincount(pairs.star, pairs.compare(pairs.sections(wide))[0], len(stars))
        chance = np.minimum(rough / stars.chance / (_SURE_ODDS if thinned else 1e-4), 1)
        self.rows = np.flatnonzero(stars.draw < chance if thinned else chance == 1)
        self.stars = stars[self.rows]
        self.stars = replace(self.stars, chance=self.stars.chance * chance[self.rows])
        self.pairs = Pairs.of(self.stars, wide)
        self.node = np.zeros(len(self.rows), np.intp)
        self.node[self.pairs.star] = self.pairs.node
        self.guide, self.sections = fit.guide.sections, self.pairs.sections(fit.guide)
        self.exposure = Exposure.around(wide, scene.sky, scene.sieve.usable)
        self.background = scene.background(fit.further_stars)[self.rows]
        self.scene, self.nodes = scene, len(fit.gains)

    def _blurred(self, sections: Sections, nodes: Ints | slice) -> Sections:
        return sections if self.blur is None else sections.blurred(*self.blur[:, nodes])

    def by_pair(self, warp: Floats) -> tuple[Floats, Floats]:
        """As `Pairs.compare`, given each star's own `Warp`."""
        own = Warp(*warp.astype("f4").take(self.pairs.star, axis=1))
        odds, modulus = self.pairs.compare(
            self._blurred(self.sections.warped(own), self.pairs.node)
        )
        star = self.pairs.star
        odds *= self.scene.tilt(own.faintness, self.stars.magnitude[star], modulus)
        return odds / self.background[star], modulus

    def odds(self, warp: Floats) -> Floats:
        return np.bincount(self.pairs.star, self.by_pair(warp)[0], len(self.rows)) + 1e-30

    def expected(self, warp: Floats) -> Floats:
        own = self._blurred(self.guide.warped(Warp(*warp)), slice(None))
        return np.asarray(self.exposure.expected(own).sum(axis=0))

    def gains(self, warp: Floats, factor: float = 1.0) -> Floats:
        logs = np.log1p(factor * self.odds(warp[:, self.node]) / self.stars.chance)
        return np.asarray(np.bincount(self.node, logs, self.nodes) - factor * self.expected(warp))

    def pulls(self, warp: Floats) -> Floats:
        """Return how each star's log likelihood changes with each function."""
        own, nudges = warp[:, self.node], _NUDGE * np.eye(_FUNCTIONS)[..., None]
        now = self.odds(own)
        changes = np.zeros_like(own)
        changes[0] = now * _NUDGE
        for number in self.free[1:]:
            changes[number] = self.odds(own + nudges[number]) - now
        return np.asarray(changes / _NUDGE / (self.stars.chance + now))

    def derivatives(self, fit: StreamFit, weights: Floats) -> tuple[Floats, Floats]:
        """Return the log posterior's gradient, and the information, from the stars' own pulls."""
        pulls, due = self.pulls(fit.warp), self.expected(fit.warp)
        slopes = np.array([np.bincount(self.node, each, self.nodes) for each in pulls])
        slopes[0] -= due
        for number in map(Warp._fields.index, ("across", "log_width", "log_wings")):
            nudged = fit.warp + _NUDGE * np.eye(_FUNCTIONS)[:, [number]]
            slopes[number] -= (self.expected(nudged) - due) / _NUDGE
        offsets, precision = fit.prior_pull
        gradient = np.tensordot(slopes * weights, fit.bases, 2) - precision @ offsets
        products = np.zeros((self.nodes, _FUNCTIONS, _FUNCTIONS))
        np.add.at(products, self.node, pulls.T[:, :, None] * pulls.T[:, None])
        weighted = products * weights[:, None, None] @ fit.bases.transpose(1, 0, 2)
        information = np.zeros_like(precision)
        for number, own in enumerate(fit.owned):
            information[own] = fit.bases[number][:, own].T @ weighted[:, number]
        return gradient, information + precision


def forecast(fit: StreamFit, scene: StreamScene, factors: Floats) -> Floats:
    """Return each node's log likelihood ratio as the fit stands, with its density multiplied."""
    problem = _Problem(replace(fit, further_stars=scene.best_further()), scene, thinned=False)
    return np.array([problem.gains(fit.warp, each) for each in factors])


def improve(fit: StreamFit, scene: StreamScene, growing: bool = False) -> StreamFit:
    """Fit the functions, then the stream's ends and the background. Call it until they settle.

    A stream that is `growing` is fitted beyond its ends too.
    """
    problem, weights = _Problem(fit, scene), np.maximum(fit.survival, growing)

    def height(trial: StreamFit) -> float:
        return float(problem.gains(trial.warp) @ weights - trial.penalty)

    now = height(fit)
    for _ in range(_MOST_STEPS):
        gradient, information = problem.derivatives(fit, weights)
        step, before = np.linalg.solve(information, gradient), now
        # No step changes a density or a width by more than a factor of e.
        step /= max(np.abs(fit.bases[_LOGARITHMS] @ step).max(), 1)
        for share in (1, 0.4, 0.1):
            trial = replace(fit, coefficients=fit.coefficients + share * step)
            if (reached := height(trial)) > now:
                fit, now = trial, reached
                break
        if now - before < _CONVERGED:
            break
    fit = replace(fit, covariance=np.linalg.inv(information), gains=problem.gains(fit.warp))

    odds = np.zeros(len(scene.stars))
    odds[problem.rows] = problem.odds(fit.warp[:, problem.node]) * problem.background
    odds[problem.rows] *= fit.survival[problem.node] * scene.stars.chance[problem.rows]
    odds[problem.rows] /= problem.stars.chance
    evidence = sum(logsumexp(fit.end_logs(sign)) for sign in (1, -1))
    evidence -= fit.penalty + np.linalg.slogdet(information)[1] / 2
    evidence += scene.further_gain(fit.further_stars)
    further = scene.best_further(odds)
    return replace(fit, further_stars=further, log_evidence=float(evidence))


@dataclass(frozen=True)
class Verdicts:
    """What a fit says of each star of its scene, and of their number."""

    membership: Floats
    modulus: Floats
    stars: float
    variance: float


def judge(fit: StreamFit, scene: StreamScene, rng: np.random.Generator) -> Verdicts:
    """Judge each star by the stream that the other stars give, and by that stream's errors."""
    problem = _Problem(fit, scene, thinned=False)
    node, survival = problem.node, fit.survival[problem.node]
    pulls = problem.pulls(fit.warp) * survival
    moved = np.einsum("nij,jn->in", fit.node_covariance[node], pulls)
    left = np.maximum(1 - np.sum(moved * pulls, axis=0), 0.05)
    without = fit.warp[:, node] - moved / left
    deviates = rng.normal(size=(_DRAWS // 2, len(fit.coefficients)))
    draws = np.moveaxis(fit.bases @ (np.linalg.cholesky(fit.covariance) @ deviates.T), -1, 0)
    odds = np.mean([problem.odds(without + each[:, node]) for each in (*draws, *-draws)], axis=0)
    # A lone star at a stream's end would otherwise vouch for the stream's reaching it.
    survival = survival / (survival + (1 - survival) * (1 + problem.odds(fit.warp[:, node])))
    odds *= survival
    membership, modulus = np.zeros((2, len(scene.stars)))
    membership[problem.rows] = odds / (1 + odds)
    each, own = problem.by_pair(fit.warp[:, node])
    totals = [np.bincount(problem.pairs.star, w, len(node)) for w in (each * own, each + 1e-30)]
    modulus[problem.rows] = totals[0] / totals[1]

    due = problem.expected(fit.warp) * fit.survival
    slope = due @ fit.bases[0]
    # The fit's error is that of the mean number. The stars that are there are known better.
    variance = max(slope @ fit.covariance @ slope - due.sum(), membership @ (1 - membership))
    return Verdicts(membership, modulus, float(due.sum()), float(variance))
