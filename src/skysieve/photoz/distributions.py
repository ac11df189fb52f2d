"""Redshift distributions, held as quantiles: arrays shaped (galaxies, len(LEVELS)).

The density is constant between neighbouring quantiles. A galaxy with no estimate is a row of NaN.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from skysieve.arrays import Floats

_LOWER = [n / 10_000 for n in (2, 10, 30, 100, 250, 500, 800, 1200, 1600, *range(2000, 5000, 500))]
LEVELS = np.array([*_LOWER, 0.5, *(round(1 - level, 4) for level in reversed(_LOWER))])
MEDIAN = len(_LOWER)

_MASSES = np.diff(LEVELS).astype(np.float32)
_LOGISTIC_VARIANCE = np.pi**2 / 3
# Where a mixture's cumulative distribution is evaluated, in standard deviations from its mean.
_NODES = (0.45 * np.sinh(np.linspace(-4, 4, 32))).astype(np.float32)
# The same for its outermost components, in their own widths, unless their weight is negligible.
_FAR_NODES, _NEGLIGIBLE = np.array([[-6], [0], [6]], np.float32), 1e-4
_MOST_BETWEEN_NODES, _MOST_REFINEMENTS = 0.1, 3
_CACHED_VALUES, _BLOCK_ROWS = 60_000, 8192
_FEWEST_TO_CALIBRATE = 50


def weighted_quantile(values: Floats, levels: Any, weights: Floats | None) -> Any:
    if weights is None:
        return np.quantile(values, levels)
    return np.quantile(values, levels, weights=weights, method="inverted_cdf")


def _logit(levels: Floats) -> Floats:
    inside = np.clip(levels, 1e-6, 1 - 1e-6)
    logits: Floats = np.log(inside / (1 - inside))
    return logits


_LOGITS = _logit(LEVELS)
_COVERAGES = np.array([0.68, 0.95])
_CLAIMED_LOGITS = _logit(0.5 + _COVERAGES / 2)


def _interpolate(at: Floats, knots: Floats, values: Floats) -> Floats:
    """Interpolate each row of `values`, given on a rising row of `knots`, and extend its ends."""
    knots = np.broadcast_to(knots, values.shape)
    if len(values) > _BLOCK_ROWS:
        at = np.broadcast_to(at, (len(values), at.shape[-1]))
        blocks = (np.s_[row : row + _BLOCK_ROWS] for row in range(0, len(values), _BLOCK_ROWS))
        return np.vstack([_interpolate(at[rows], knots[rows], values[rows]) for rows in blocks])
    passed = np.ones(np.broadcast_shapes(at.shape, (len(values), 1)), np.uint8)
    for knot in knots.T[1:-1]:
        passed += knot[:, np.newaxis] < at
    right = passed + np.arange(0, values.size, values.shape[1])[:, np.newaxis]
    knots, values = knots.ravel(), values.ravel()
    start, low = knots[right - 1], values[right - 1]
    share = (at - start) / np.maximum(knots[right] - start, 1e-12)
    interpolated: Floats = low + share * (values[right] - low)
    return interpolated


def _cumulative(nodes: Floats, weights: Floats, centres: Floats, widths: Floats) -> Floats:
    """Return each mixture's probability below its (nodes, galaxies)."""
    total = np.empty(nodes.shape, np.float32)
    step = _CACHED_VALUES // len(nodes)
    for start in range(0, nodes.shape[1], step):
        rows = np.s_[:, start : start + step]
        block = np.ascontiguousarray(nodes[rows])
        part = np.zeros_like(block)
        for weight, centre, slope in zip(
            weights[rows], centres[rows], 0.5 / widths[rows], strict=True
        ):
            term = block - centre
            term *= slope
            np.tanh(term, out=term)
            term *= weight
            part += term
        total[rows] = 0.5 + 0.5 * part
    return total


def _invert(nodes: Floats, below: Floats, mixtures: Sequence[Floats], refinements: int) -> Floats:
    # A logistic's logit is a straight line, and between close nodes a mixture's is nearly one.
    quantiles = _interpolate(_LOGITS.astype(np.float32), _logit(below).T, nodes.T)
    np.clip(quantiles, nodes[0, :, np.newaxis], nodes[-1, :, np.newaxis], out=quantiles)
    coarse = np.diff(below, axis=0).max(axis=0) > _MOST_BETWEEN_NODES
    if refinements and coarse.any():
        # A narrow peak fell between two nodes. These first quantiles crowd around it.
        mixtures, added = [array[:, coarse] for array in mixtures], quantiles[coarse].T
        nodes = np.sort(np.vstack([nodes[:, coarse], added]), axis=0)
        below = np.sort(np.vstack([below[:, coarse], _cumulative(added, *mixtures)]), axis=0)
        quantiles[coarse] = _invert(nodes, below, mixtures, refinements - 1)
    return quantiles


def mixture_quantiles(weights: Floats, centres: Floats, widths: Floats) -> Floats:
    """Return the quantiles of logistic mixtures, whose parameters are (components, galaxies)."""
    # sum() adds whole rows in order, so a galaxy's result does not depend on its neighbours.
    mean = sum(weights * centres)
    variance = sum(weights * (np.square(centres - mean) + _LOGISTIC_VARIANCE * np.square(widths)))
    nodes, mixtures = mean + np.sqrt(variance) * _NODES[:, np.newaxis], (weights, centres, widths)
    # A faint peak can lie beyond those nodes, and its quantiles would pile up on the last one.
    places = np.where(weights > _NEGLIGIBLE, centres, mean)
    lowest, highest = (
        np.take_along_axis(places, ends, 0) + np.take_along_axis(widths, ends, 0) * _FAR_NODES
        for ends in (places.argmin(axis=0, keepdims=True), places.argmax(axis=0, keepdims=True))
    )
    steps = (nodes[1] - nodes[0]) * np.arange(1, len(_FAR_NODES) + 1, dtype="f4")[:, np.newaxis]
    lowest, highest = (
        np.minimum(lowest, nodes[0] - steps[::-1]),
        np.maximum(highest, nodes[-1] + steps),
    )
    nodes = np.vstack([lowest, nodes, highest])
    return _invert(nodes, _cumulative(nodes, *mixtures), mixtures, _MOST_REFINEMENTS)


def keep_positive(quantiles: Floats) -> Floats:
    """Cut each distribution off at zero, and renormalise what is left."""
    positive, rows = quantiles.astype(np.float32), quantiles[:, 0] <= 0
    below = pit(positive[rows], np.zeros(rows.sum()))[:, np.newaxis]
    cut = _interpolate(below + (LEVELS[-1] - below) * LEVELS, LEVELS, positive[rows])
    # The floor serves a distribution that lay wholly below zero.
    positive[rows] = np.maximum(cut, 1e-3 * LEVELS)
    return positive


def widen(quantiles: Floats, factors: Floats) -> Floats:
    median = quantiles[:, [MEDIAN]]
    widened: Floats = median + (quantiles - median) * factors[:, np.newaxis]
    return widened


def interval(quantiles: Floats, percent: int) -> tuple[Floats, Floats]:
    """Return the ends of a central interval whose ends are among `LEVELS`, such as 68 or 95."""
    low = _LOWER.index(round(0.5 - percent / 200, 4))
    return quantiles[:, low], quantiles[:, -1 - low]


def central_mean(quantiles: Floats) -> Floats:
    """Return the mean within the 68% interval, which a faint, far tail cannot drag."""
    first = _LOWER.index(0.16)
    masses = _MASSES[first:-first]
    shares = np.convolve(masses, [0.5, 0.5]) / masses.sum()
    return np.asarray(sum(quantiles.T[first:-first] * shares[:, np.newaxis]), np.float32)


def densities(quantiles: Floats) -> Floats:
    """Return the probability per unit redshift between each pair of quantiles."""
    density: Floats = _MASSES / np.maximum(np.diff(quantiles), 1e-9)
    return density


def probability_below(quantiles: Floats, redshifts: Floats) -> Floats:
    """Return the cumulative distribution at (galaxies, redshifts)."""
    return np.clip(
        _interpolate(redshifts, quantiles, np.broadcast_to(LEVELS, quantiles.shape)), 0, 1
    )


def quantiles_at(quantiles: Floats, levels: Floats) -> Floats:
    """Return the quantiles at other (galaxies, levels)."""
    return _interpolate(levels, LEVELS, quantiles)


def pit(quantiles: Floats, truth: Floats) -> Floats:
    """Return the probability integral transform: the probability below the true value."""
    return probability_below(quantiles, truth[:, np.newaxis])[:, 0]


def cde_losses(quantiles: Floats, truth: Floats) -> Floats:
    """Return each galaxy's integral of p^2, less 2 p(truth) (Izbicki & Lee 2017)."""
    density = densities(quantiles)
    above = quantiles > truth[:, np.newaxis]
    losses: Floats = density @ _MASSES - 2 * density.sum(axis=1, where=above[:, 1:] > above[:, :-1])
    return losses


@dataclass(frozen=True)
class Calibration:
    """Moves quantiles in or out, so that the 68% and 95% intervals cover what they claim."""

    inner: float = 1.0
    """Multiplies the logit of the levels that bound the 68% interval."""
    outer: float = 1.0
    """The same for the 95% interval and beyond."""

    @classmethod
    def measure(cls, quantiles: Floats, truth: Floats, weights: Floats | None = None) -> Self:
        """Calibrate on distributions that were made without `truth`. Too few change nothing."""
        if len(truth) < _FEWEST_TO_CALIBRATE:
            return cls()
        logits = np.broadcast_to(_LOGITS, quantiles.shape)
        reached = np.abs(_interpolate(truth[:, np.newaxis], quantiles, logits))
        return cls(
            *(weighted_quantile(reached[:, 0], _COVERAGES, weights) / _CLAIMED_LOGITS).tolist()
        )

    def __call__(self, quantiles: Floats) -> Floats:
        claimed = np.array([0, *_CLAIMED_LOGITS, _LOGITS[-1]])
        needed = claimed * (1, self.inner, self.outer, self.outer)
        logits = np.sign(_LOGITS) * np.interp(np.abs(_LOGITS), claimed, needed)
        right = np.searchsorted(_LOGITS[1:-1], logits) + 1
        share = (logits - _LOGITS[right - 1]) / (_LOGITS[right] - _LOGITS[right - 1])
        low = quantiles[:, right - 1]
        moved: Floats = low + share.astype(np.float32) * (quantiles[:, right] - low)
        return moved


def error_quantiles(errors: Floats) -> Floats:
    """Return the quantiles of a smooth distribution about zero that covers as `errors` do."""
    logistic = max(errors.std(), 1e-6) * _LOGITS / np.sqrt(_LOGISTIC_VARIANCE)
    calibration = Calibration.measure(np.tile(logistic, (len(errors), 1)), errors)
    quantiles: Floats = calibration(logistic[np.newaxis])[0]
    return quantiles
