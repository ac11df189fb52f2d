"""The trained likelihood-ratio model, and how it scores stars."""

from dataclasses import dataclass

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.catalog.stars import Stars
from skysieve.network.ensemble import Ensemble
from skysieve.sky.draws import position_draws
from skysieve.sky.projection import Projection
from skysieve.storage import BundleFormat, PathLike
from skysieve.tails.candidates import FOLDS, fold_of
from skysieve.tails.likelihood_ratio.correction import Correction
from skysieve.tails.likelihood_ratio.inputs import Ridge, has_bands, photometry
from skysieve.tails.scores import Scores

_FORMAT = BundleFormat("likelihood-ratio model", 2)
# Stars are scored in blocks, so that the layers' outputs stay in the processor's cache.
_CACHED_ROWS = 32_768


@dataclass(frozen=True)
class Committee:
    """The networks that were trained without one fold of the stars."""

    ridge: Ridge
    ensemble: Ensemble

    def log_ratio(self, values: Floats) -> Floats:
        mean: Floats = self.ensemble.outputs(self.ridge.inputs(values))[:, 0].mean(axis=0)
        return mean


@dataclass(frozen=True)
class BandSet:
    """Networks for stars that have these bands. Whether a band is missing is never an input."""

    bands: tuple[str, ...]
    reference_band: str
    limits: Floats
    """The least and greatest magnitude and colours: the networks are not asked to extrapolate."""
    committees: tuple[Committee, ...]

    def ratio(self, stars: Stars, fold: int, cap: float) -> Floats:
        """Ask the committee that did not see `fold`, or all of them if it is FOLDS.

        A plain mean of capped ratios has the same expectation as one committee's answer, so the
        background has no step where the training area ends.
        """
        values = np.clip(photometry(stars, self.bands, self.reference_band), *self.limits)
        asked = self.committees[fold : fold + 1] or self.committees
        logs = np.clip([each.log_ratio(values) for each in asked], -20, np.float32(np.log(cap)))
        mean: Floats = np.exp(logs).mean(axis=0)
        return mean


@dataclass(frozen=True)
class TrainingArea:
    """Holds every star that could have been trained on, and few others."""

    ra: float
    dec: float
    candidate_radius_deg: float
    field_reach_deg: float
    last_draw: float

    def holds(self, stars: Stars, seed: int) -> Bools:
        held = np.zeros(len(stars), bool)
        close = np.flatnonzero(np.abs(stars.dec - self.dec) <= self.field_reach_deg)
        ra, dec = stars.ra[close], stars.dec[close]
        distance = Projection(self.ra, self.dec).distance_deg(ra, dec)
        drawn = position_draws(ra, dec, seed, "sample") <= self.last_draw
        held[close] = distance <= np.where(drawn, self.field_reach_deg, self.candidate_radius_deg)
        return held


@dataclass(frozen=True)
class LikelihoodRatio:
    band_sets: tuple[BandSet, ...]
    """In order of preference. A star is scored by the first whose bands it has. With none, as
    when there were too few stars to learn from, every ratio is 1."""
    area: TrainingArea
    seed: int
    member_odds: float
    max_weight: float
    correction: Correction | None = None
    """From the stars that trained the networks."""
    lesson: Correction | None = None
    """From the tails' stars too. It must play no part in detecting them."""

    def score(self, stars: Stars) -> Scores:
        """Score stars, each only by networks that did not train on it."""
        group = np.full(len(stars), FOLDS, np.int8)
        seen = self.area.holds(stars, self.seed)
        group[seen] = fold_of(stars[seen], self.seed)
        ratio = np.full(len(stars), not self.band_sets, np.float32)
        waiting = np.ones(len(stars), bool)
        for band_set in self.band_sets:
            ready = waiting & has_bands(stars, band_set.bands)
            waiting &= ~ready
            for fold in range(FOLDS + 1):
                chosen = np.flatnonzero(ready & (group == fold))
                for start in range(0, len(chosen), _CACHED_ROWS):
                    rows = chosen[start : start + _CACHED_ROWS]
                    ratio[rows] = band_set.ratio(stars[rows], fold, self.max_weight)
        if self.correction:
            ratio = self.correction.applied(stars, ratio, group)
        return self.rescore(stars, np.minimum(ratio, self.max_weight))

    def rescore(self, stars: Stars, weights: Floats) -> Scores:
        """Score stars whose weights without the `lesson` are known. It needs no networks."""
        if self.lesson:
            weights = self.lesson.applied(stars, weights, fold_of(stars, self.seed))
        ratio = np.minimum(weights, self.max_weight)
        return Scores.from_ratio(ratio, self.member_odds, self.max_weight)

    def save(self, path: PathLike) -> None:
        _FORMAT.save(path, self)


def load(path: PathLike) -> LikelihoodRatio:
    return _FORMAT.load(path, LikelihoodRatio)
