"""The evidence for debris: the likelihood ratio, averaged over every guide, strength and length.

On a field without debris that average has a mean of 1, however many guides are tried.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logsumexp

from skysieve.arrays import Floats, Ints
from skysieve.tails.debris.guides import Guide
from skysieve.tails.debris.likelihood import Exposure, Pairs, Weighed
from skysieve.tails.debris.scene import StreamScene
from skysieve.tails.debris.strands import Strands

STRENGTHS = np.geomspace(8, 8000, 13)
"""The stars that a guide may have on the usable sky."""
# Each side of the debris may end at these shares of the field's reach, with these chances.
_ENDS, _END_PRIOR = np.array([0, 0.25, 0.5, 1]), np.array([0.1, 0.15, 0.2, 0.55])
# Below these odds at the greatest strength, a star's logarithm is taken to be linear.
_LINEAR_ODDS = 0.02


@dataclass(frozen=True)
class Search:
    guides: Sequence[Guide]
    scene: StreamScene
    counts: Floats
    """The sizes of the scene's further population that are tried, the best one first."""
    scales: Floats
    """What makes each guide hold one star."""
    logs: Floats
    """Log likelihood ratios, shaped (guides, counts, strengths, sides, stretches)."""
    losses: Floats
    """The log likelihood of each of `counts`, with no debris."""

    @classmethod
    def run(cls, guides: Sequence[Guide], scene: StreamScene) -> Self:
        # Debris would itself swell the further population, so smaller ones are tried with it.
        counts = scene.best_further() * np.array([1, 0.4, 0])
        shares = []
        for strands in (each.strands for each in guides):
            exposure = Exposure.around(strands, scene.sky, scene.sieve.usable)
            expected = exposure.expected(strands.sections).sum(axis=0)
            shares.append(np.bincount(_stretch(strands.phi1), expected, 6))
        scales = 1 / (np.sum(shares, axis=1) + 1e-9)
        due = (shares * scales[:, None]).reshape(-1, 1, 1, 2, 3) * STRENGTHS[:, None, None]
        return cls(guides, scene, counts, scales, -due, -counts).seeing(scene)

    def seeing(self, scene: StreamScene) -> Self:
        """Add the evidence of a scene's stars."""
        backgrounds = np.array([scene.background(each) for each in self.counts])
        further = [scene.further_gain(each) + each for each in self.counts]
        gains = [
            _gains(guide.strands, scale, scene.stars, backgrounds)
            for guide, scale in zip(self.guides, self.scales, strict=True)
        ]
        return replace(self, logs=self.logs + gains, losses=self.losses + further)

    def _by_strength(self) -> Floats:
        """Return each guide's log Bayes factor times its prior, for each of `STRENGTHS`."""
        ends = np.insert(np.cumsum(self.logs, axis=-1), 0, 0, axis=-1)
        both = logsumexp(ends, axis=-1, b=_END_PRIOR).sum(axis=-1)
        losses = (self.losses - self.losses.max())[:, None]
        priors = np.log([each.prior / len(STRENGTHS) / len(losses) for each in self.guides])
        return np.asarray(logsumexp(both + losses, axis=1) + priors[:, None])

    def log_bayes(self, without: int | None = None) -> float:
        logs = self._by_strength()
        return float(logsumexp(logs if without is None else np.delete(logs, without, axis=0)))

    def side_log_bayes(self, guide: int, sign: int) -> float:
        """Return one side's own evidence. It is charged for the choice among all the guides."""
        ends = np.cumsum(self.logs[guide, :, :, int(sign > 0)], axis=-1)
        mean = logsumexp(ends, axis=(1, 2), b=1 / ends[0].size).min()
        return float(mean + np.log(self.guides[guide].prior / 2))

    def best(self, number: int) -> list[int]:
        return list(np.argsort(-logsumexp(self._by_strength(), axis=1))[:number])

    def filled(self, guide: int) -> Strands:
        """Return a guide with its likeliest number of stars."""
        strands = self.guides[guide].strands
        own, stars = strands.sections, STRENGTHS[np.argmax(self._by_strength()[guide])]
        return strands.with_sections(own._replace(density=own.density * self.scales[guide] * stars))


def _stretch(phi1: Floats) -> Ints:
    """Number the three stretches of one side, and then those of the other."""
    outward = np.digitize(np.abs(phi1) / np.abs(phi1).max(), _ENDS[1:-1])
    return np.asarray(3 * (phi1 > 0) + outward)


def _gains(strands: Strands, scale: float, stars: Weighed, backgrounds: Floats) -> Floats:
    pairs = Pairs.of(stars, strands)
    odds = np.bincount(pairs.star, pairs.compare(pairs.sections(strands))[0], len(stars))
    odds = odds * scale / stars.chance
    stretch = np.zeros(len(stars), np.intp)
    stretch[pairs.star] = _stretch(strands.phi1)[pairs.node]
    strong = odds * STRENGTHS[-1] > _LINEAR_ODDS
    linear = np.bincount(stretch, odds * ~strong, 6)
    each = (odds[strong] / backgrounds[:, strong]).astype("f4")
    logs = np.log1p(STRENGTHS.astype("f4")[:, None] * each[:, None])
    sums = logs @ np.eye(6, dtype="f4")[stretch[strong]] + STRENGTHS[:, None] * linear
    return np.asarray(sums.reshape(len(backgrounds), -1, 2, 3))
