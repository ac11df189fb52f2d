"""How well the training set covers a catalogue: the ratio of their densities in the inputs.

A network that tells two equally weighted samples apart gives the log of that ratio.
"""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.network.ensemble import Ensemble, side_by_side
from skysieve.network.inputs import Scaling, squash
from skysieve.network.losses import CrossEntropy
from skysieve.network.perceptron import Architecture, Perceptron
from skysieve.network.trainer import Examples, Schedule, train
from skysieve.photoz.features import Inputs
from skysieve.photoz.metrics import effective_count
from skysieve.photoz.reference import Reference, photometry_keys

SAMPLE_ROWS = 12_000
"""The most galaxies of each catalogue that the networks see."""
_FEWEST_FOR_NETWORKS = 100
_FOLDS, _HIDDEN_LAYERS, _EPOCHS, _PATIENCE = 5, (12, 8), 30, 5
_PRIOR_PRECISION = 0.3
_LEAST_SUPPORT = 0.1
# A catalogue may be a rare kind of galaxy, of which a large training set still has this many.
_ENOUGH_GALAXIES = 500
# Sets that meet only at their fringes, as when a unit is wrong, do not hold the same galaxies even
# there. A bright training set inside a deep catalogue is different: all of it has counterparts.
_FRINGE_OF_CATALOG, _FRINGE_OF_TRAINING = 0.2, 0.05
# Differences below these shift no redshift, and a simulation's exact errors would betray them.
_TOLERANCE_MAG, _TOLERANCE_LOG = 0.01, 0.05
# Errors that are all off by a factor of 1.3 take the 68% intervals to about 62% or 76%. With this
# blur in their common log, the flag sets in near there.
_TOLERANCE_LOG_DEPTH = 0.12
_LEAST_VARIANCE = 0.02
_MOST_LOG_RATIO = 12
_NEIGHBOURS, _LONELY_SHARE, _WEIGHED_NEIGHBOURS = 5, 0.02, 100


class Support(Protocol):
    @property
    def weights(self) -> Floats:
        """For each of the reference's galaxies, its share in the catalogue's supported rows."""

    def __call__(self, values: Floats) -> tuple[Floats, Bools]:
        """Return the support of rows that have every input, and where it is too low."""


@dataclass(frozen=True)
class _Space:
    """Where densities are compared. The training set is about round in it, so thin loci count."""

    inputs: Inputs
    scaling: Scaling
    whitening: Floats

    @classmethod
    def of(cls, inputs: Inputs, values: Floats) -> Self:
        features = inputs.features(inputs.censored(values))
        scaling = Scaling.robust(features)
        variances, axes = np.linalg.eigh(np.cov(squash(scaling(features)).T))
        return cls(inputs, scaling, (axes / np.sqrt(variances + _LEAST_VARIANCE)).astype("f4"))

    def __call__(self, values: Floats, rng: np.random.Generator | None = None) -> Floats:
        values = self.inputs.censored(values)
        if rng:
            is_mag = np.arange(values.shape[1]) < len(self.inputs.bands)
            blur = np.where(is_mag, _TOLERANCE_MAG, _TOLERANCE_LOG)
            values = values + blur * rng.standard_normal(values.shape)
            depths = _TOLERANCE_LOG_DEPTH * rng.standard_normal((len(values), 1))
            values[:, self.inputs.error_columns] += depths
        return squash(squash(self.scaling(self.inputs.features(values))) @ self.whitening)


@dataclass(frozen=True)
class _DensityRatio:
    """The catalogue's density over the training set's. A network judges only rows it never saw."""

    space: _Space
    networks: tuple[Perceptron, ...]

    @classmethod
    def fit(
        cls,
        space: _Space,
        training: Floats,
        weights: Floats,
        sample: Floats,
        seed: int,
        threads: int,
    ) -> Self:
        training, weights = training[:SAMPLE_ROWS], weights[:SAMPLE_ROWS]
        values = np.vstack([training, sample])
        targets = np.repeat([0.0, 1.0], [len(training), len(sample)])
        shares = np.concatenate([weights / weights.sum(), np.full(len(sample), 1 / len(sample))])
        folds = photometry_keys(values) % _FOLDS
        decay = _PRIOR_PRECISION * float(np.square(shares / 2).sum())

        def fit_fold(fold: int) -> Perceptron:
            rng = np.random.default_rng([seed, fold])
            inputs, stops = space(values, rng), folds == (fold + 1) % _FOLDS
            taught, checked = (
                Examples(inputs[rows], targets[rows], shares[rows])
                for rows in ((folds != fold) & ~stops, stops)
            )
            start = Perceptron.random(Architecture((inputs.shape[1], *_HIDDEN_LAYERS, 1)), rng)
            # It starts from a ratio of 1, and stays there if the samples are alike.
            start.architecture.matrices(start.weights)[-1][:] = 0
            schedule = Schedule(_EPOCHS, _PATIENCE, decay)
            return train(start, CrossEntropy(), taught, checked, schedule).network

        return cls(space, tuple(side_by_side(fit_fold, range(_FOLDS), threads)))

    def __call__(self, values: Floats) -> Floats:
        inputs, folds = self.space(values), photometry_keys(values) % _FOLDS
        logs, unscaled = np.empty(len(values), np.float32), Scaling(np.zeros(1), np.ones(1))
        for fold, network in enumerate(self.networks):
            logs[folds == fold] = Ensemble(unscaled, (network,)).outputs(inputs[folds == fold])[
                0, 0
            ]
        return np.exp(np.clip(logs, -_MOST_LOG_RATIO, _MOST_LOG_RATIO))


@dataclass(frozen=True)
class RatioSupport:
    ratio: _DensityRatio
    least: float
    weights: Floats

    def __call__(self, values: Floats) -> tuple[Floats, Bools]:
        support = 1 / self.ratio(values)
        return support, support < self.least


@dataclass(frozen=True)
class FullSupport:
    """For a catalogue that is the training set itself."""

    weights: Floats

    def __call__(self, values: Floats) -> tuple[Floats, Bools]:
        return np.ones(len(values), np.float32), np.zeros(len(values), bool)


class NeighbourSupport:
    """For too few rows to have a density: each must have training galaxies close by."""

    def __init__(
        self, space: _Space, reference: Reference, weights: Floats, sample: Floats
    ) -> None:
        from scipy.spatial import KDTree  # Few runs need it, and it is slow to import.

        points = space(reference.values)
        self._space, self._tree = space, KDTree(points)
        own = self._tree.query(points[:2000], [_NEIGHBOURS + 1])[0]
        self._farthest = np.quantile(own, 1 - _LONELY_SHARE)
        count = min(_WEIGHED_NEIGHBOURS, len(points) // 4)
        nearest = self._tree.query(space(sample[~self(sample)[1]]), count)[1]
        self.weights: Floats = weights * np.bincount(nearest.ravel(), minlength=len(points))

    def __call__(self, values: Floats) -> tuple[Floats, Bools]:
        distances = self._tree.query(self._space(values), [_NEIGHBOURS])[0][:, 0]
        return np.full(len(values), np.nan, np.float32), distances > self._farthest


def own_weights(reference: Reference) -> Floats:
    return np.ones(len(reference)) if reference.weights is None else reference.weights


def measure_support(
    inputs: Inputs, reference: Reference, sample: Floats, seed: int, threads: int = 1
) -> Support:
    """Compare the training set with the finite `values` of a random `sample` of a catalogue."""
    space, weights = _Space.of(inputs, reference.values), own_weights(reference)
    if len(np.unique(photometry_keys(sample))) < _FEWEST_FOR_NETWORKS:
        return NeighbourSupport(space, reference, weights, sample)

    def fitted(row_weights: Floats) -> _DensityRatio:
        return _DensityRatio.fit(space, reference.values, row_weights, sample, seed, threads)

    # Support counts real galaxies, however much each of them weighs.
    ratio = fitted(np.ones(len(reference)))
    least = min(_LEAST_SUPPORT, _ENOUGH_GALAXIES / min(len(reference), 2 * SAMPLE_ROWS))
    ratios = ratio(reference.values)
    shares = ratios if reference.weights is None else weights * fitted(weights)(reference.values)
    supported = 1 / ratios >= least
    overlaps = (
        np.mean(1 / ratio(sample) >= least),
        effective_count(ratios * supported) / len(ratios),
    )
    if overlaps[0] < _FRINGE_OF_CATALOG and overlaps[1] < _FRINGE_OF_TRAINING:
        return RatioSupport(ratio, np.inf, np.zeros(len(reference)))
    return RatioSupport(ratio, least, np.where(supported, shares, 0.0))
