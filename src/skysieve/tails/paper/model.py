"""The trained networks of the paper's method: their inputs, and what they say of a star."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.stars import Stars
from skysieve.errors import InputError
from skysieve.network.ensemble import Ensemble
from skysieve.network.inputs import Imputer
from skysieve.network.losses import sigmoid
from skysieve.storage import BundleFormat, PathLike
from skysieve.tails.scores import Scores

# Missing magnitudes are estimated from the complete stars, which must not be a rare kind.
_LEAST_COMPLETE_SHARE = 0.25
_FORMAT = BundleFormat("model of the paper method", 1)


def usable_bands(*groups: Stars) -> tuple[str, ...]:
    """Drop the emptiest bands until enough stars of each group have all that remain."""
    bands = list(groups[0].bands)
    while len(bands) > 1:
        known = [np.isfinite(magnitudes(group, tuple(bands))) for group in groups]
        worst = min(known, key=lambda each: each.all(axis=1).mean())
        if worst.all(axis=1).mean() >= _LEAST_COMPLETE_SHARE:
            break
        del bands[int(np.argmin(worst.sum(axis=0)))]
    return tuple(bands)


def magnitudes(stars: Stars, bands: tuple[str, ...]) -> Floats:
    """Return a copy of these bands, shaped (stars, bands)."""
    return np.stack([stars.mag(band) for band in bands]).T


@dataclass(frozen=True)
class FilledMagnitudes:
    """The bands that the networks see, and the `Imputer` that fills in their gaps."""

    bands: tuple[str, ...]
    mean: Floats
    covariance: Floats

    @classmethod
    def of(cls, stars: Stars, bands: tuple[str, ...]) -> Self:
        mags = magnitudes(stars, bands).astype(np.float64)
        return cls(bands, **vars(Imputer.fit(mags[np.isfinite(mags).all(axis=1)])))

    def __call__(self, stars: Stars) -> Floats:
        return Imputer(self.mean, self.covariance).filled(magnitudes(stars, self.bands))


@dataclass(frozen=True)
class ZouModel:
    inputs: FilledMagnitudes
    ensemble: Ensemble
    faint_limit_mag: float

    def score(self, stars: Stars) -> Scores:
        if lacking := [band for band in self.inputs.bands if band not in stars.bands]:
            raise InputError(f"The model needs bands that these stars lack: {', '.join(lacking)}.")
        probability = np.zeros(len(stars), np.float32)
        for outputs in self.ensemble.outputs(self.inputs(stars)):
            probability += sigmoid(outputs[0])
        probability /= len(self.ensemble.networks)
        mapped = stars.cut_mag < self.faint_limit_mag
        return Scores(probability, probability * mapped, mapped)

    def save(self, path: PathLike) -> None:
        _FORMAT.save(path, self)


def load(path: PathLike) -> ZouModel:
    return _FORMAT.load(path, ZouModel)
