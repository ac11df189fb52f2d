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
from skysieve.tails.scores import Scores

_FORMAT = BundleFormat("likelihood-ratio model", 1)


@dataclass(frozen=True)
class BandSet:
    """Networks for stars that have these bands. Whether a band is missing is never an input."""

    bands: tuple[str, ...]
    reference_band: str
    limits: Floats
    """The least and greatest feature values: the networks are not asked to extrapolate."""
    ensemble: Ensemble
    """Network n was not trained on fold n % FOLDS."""

    def log_ratio(self, stars: Stars, fold: int | None) -> Floats:
        """Average the networks that did not see `fold`, or all of them."""
        networks = self.ensemble.networks if fold is None else self.ensemble.networks[fold::FOLDS]
        values = np.clip(features(stars, self.bands, self.reference_band), *self.limits)
        outputs = Ensemble(self.ensemble.scaling, networks).outputs(values)
        mean: Floats = outputs[:, 0].mean(axis=0)
        return mean


def has_bands(stars: Stars, bands: tuple[str, ...]) -> Bools:
    present: Bools = np.logical_and.reduce([np.isfinite(stars.mag(band)) for band in bands])
    return present


def features(stars: Stars, bands: tuple[str, ...], reference_band: str) -> Floats:
    """Return one magnitude and the colours of neighbouring bands."""
    mags = np.stack([stars.mag(band) for band in bands])
    return np.vstack([stars.mag(reference_band), mags[:-1] - mags[1:]]).T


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
    """In order of preference. A star is scored by the first whose bands it has."""
    area: TrainingArea
    seed: int
    member_odds: float
    max_weight: float

    def score(self, stars: Stars) -> Scores:
        """Score stars, each only by networks that did not train on it."""
        group = np.full(len(stars), FOLDS, np.int8)
        seen = self.area.holds(stars, self.seed)
        group[seen] = fold_of(stars[seen], self.seed)
        log_ratio = np.zeros(len(stars), np.float32)
        waiting = np.ones(len(stars), bool)
        for band_set in self.band_sets:
            ready = waiting & has_bands(stars, band_set.bands)
            waiting &= ~ready
            for fold in range(FOLDS + 1):
                if len(rows := np.flatnonzero(ready & (group == fold))):
                    log_ratio[rows] = band_set.log_ratio(
                        stars[rows], fold if fold < FOLDS else None
                    )
        ratio = np.exp(np.clip(log_ratio, -20, 20))
        return Scores.from_ratio(ratio, self.member_odds, self.max_weight)

    def save(self, path: PathLike) -> None:
        arrays = {}
        for number, band_set in enumerate(self.band_sets):
            arrays |= band_set.ensemble.to_arrays(f"{number}.")
            arrays[f"{number}.limits"] = band_set.limits
        names = [(each.bands, each.reference_band) for each in self.band_sets]
        _FORMAT.write(path, arrays, vars(self) | {"band_sets": names})


def load(path: PathLike) -> LikelihoodRatio:
    arrays, details = _FORMAT.read(path)
    details["band_sets"] = tuple(
        BandSet(
            tuple(bands), reference, arrays[f"{n}.limits"], Ensemble.from_arrays(arrays, f"{n}.")
        )
        for n, (bands, reference) in enumerate(details["band_sets"])
    )
    details["area"] = TrainingArea(**details["area"])
    return LikelihoodRatio(**details)
