"""The tails' stars, as the second pass finds them: the cluster's, but in other proportions."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.stars import Stars
from skysieve.tails.candidates import fold_of
from skysieve.tails.likelihood_ratio.correction import Correction
from skysieve.tails.response import Response
from skysieve.tails.scores import Scores

# Trial tilts, under a unit Gaussian prior: faint stars may well be e times commoner in a tail.
_TILTS = np.linspace(-4, 4, 161)


@dataclass(frozen=True)
class Faintness:
    """Rises from 0 to 1 with magnitude. The brightest members all have about the same mass."""

    bright_mag: float
    faint_mag: float

    @classmethod
    def among(cls, candidates: Stars, response: Response) -> Self:
        ends = np.quantile(
            candidates.cut_mag, [0.1, 1], weights=response.membership, method="inverted_cdf"
        )
        return cls(float(ends[0]), float(max(ends[1], ends[0] + 0.1)))

    def of(self, stars: Stars) -> Floats:
        return np.clip((stars.cut_mag - self.bright_mag) / (self.faint_mag - self.bright_mag), 0, 1)


@dataclass(frozen=True)
class TailPopulation:
    lesson: Correction
    seed: int
    member_odds: float
    max_weight: float
    response: Response
    """Of the taught weights, to the tails' stars."""
    faintness: Faintness
    tilt: float
    """The tails have exp(tilt * faintness) stars for each of the cluster's."""
    emphasis: Floats
    """The slope and intercept, in faintness, of the part of the tilt that `lesson` lacks."""

    def density_ratio(self, stars: Stars, probability: Floats) -> Floats:
        """Return the ratio of the tails' density to the field's, given the first pass's scores."""
        first = probability / np.maximum(1 - probability, 1e-7) / self.member_odds
        taught = self.lesson.applied(stars, first, fold_of(stars, self.seed))
        scores = Scores.from_ratio(np.minimum(taught, self.max_weight), self.member_odds, np.inf)
        emphasis = np.exp(np.polyval(self.emphasis, self.faintness.of(stars)))
        return np.asarray(self.response.density_ratio(scores.probability) * emphasis)


def tilted_response(
    response: Response, faintness: Floats, seen: float, signal_to_noise: float
) -> tuple[Response, float]:
    """Fit the tilt, and return it after the response to stars so tilted.

    `faintness` is the candidates', and `seen` is the tails' mean of it, by weight.
    """
    weights, members = response.member_weights, response.membership
    tilted = members * np.exp(np.outer(_TILTS, faintness))
    expected = tilted @ (weights * faintness) / (tilted @ weights)
    pulls = members * weights * (faintness - np.average(faintness, weights=members * weights))
    of_cluster = np.sum(pulls**2) / np.sum(members * weights) ** 2
    # The field's squared weights are spread over magnitude as the members' weights are.
    of_tails = np.cov(faintness, aweights=members * weights, bias=True) / signal_to_noise**2
    fit = -0.5 * ((seen - expected) ** 2 / (of_cluster + of_tails + 1e-12) + _TILTS**2)
    posterior = np.exp(fit - fit.max())
    posterior /= posterior.sum()
    change = np.log(tilted @ weights / tilted.sum(axis=1) / np.average(weights, weights=members))
    tilt, mean = float(posterior @ _TILTS), float(posterior @ change)
    emphasis = np.exp(tilt * faintness)
    return replace(
        response,
        membership=members * emphasis / emphasis.max(),
        mean_weight=response.mean_weight * float(np.exp(mean)),
        relative_error=float(
            np.sqrt(response.relative_error**2 + posterior @ (change - mean) ** 2)
        ),
    ), tilt


def untaught_tilt(first: Floats, taught: Response, faintness: Floats, tilt: float) -> Floats:
    """Return `TailPopulation.emphasis`, from the candidates' weights before and after."""
    weights, members = taught.member_weights, taught.membership
    spread = np.cov(faintness, np.log(weights / first), aweights=members * weights)
    learned = spread[0, 1] / (spread[0, 0] + 1e-9)
    whole, part = (members @ np.exp(each * faintness) for each in (tilt, learned))
    return np.array([tilt - learned, np.log(part / whole)])
