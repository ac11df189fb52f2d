"""The `mixture` method's trained model: soft types, and an ensemble of mixture-density networks."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.catalog.galaxies import Galaxies
from skysieve.network.ensemble import Ensemble
from skysieve.network.inputs import Imputer, Scaling, squash
from skysieve.network.mixture_loss import mixture_parameters
from skysieve.photoz.distributions import (
    LEVELS,
    Calibration,
    central_mean,
    interval,
    keep_positive,
    mixture_quantiles,
    widen,
)
from skysieve.photoz.estimates import Estimates
from skysieve.photoz.features import Inputs
from skysieve.photoz.measurements import complete_rows
from skysieve.photoz.mixture.types import TypeMixture
from skysieve.photoz.points import peak_mean
from skysieve.photoz.reference import Reference
from skysieve.photoz.sample import not_galaxies
from skysieve.photoz.training_range import TrainingRange

_BLOCK_ROWS = 8192
_FEWEST_COMPLETIONS = 16


@dataclass(frozen=True)
class Encoder:
    """All that stands between a galaxy's values and the networks. It has seen no redshift."""

    inputs: Inputs
    types: TypeMixture
    scaling: Scaling
    gaps: tuple[int, ...] = ()
    """The values that so many training galaxies lack that the networks learn to do without."""

    def has_usual_gaps(self, values: Floats) -> Bools:
        """Find the rows that lack nothing, or only what is among `gaps`."""
        return complete_rows(np.delete(values, self.gaps, axis=1))

    def __call__(self, values: Floats, guessed: Bools | None = None) -> Floats:
        """`guessed` marks those of the finite `values` that stand in for a gap."""
        scaled = self.scaling(self.inputs.features(values))
        # A colour that is mostly noise is drawn toward the median, where it misleads least.
        colours = np.s_[..., 1 : len(self.inputs.bands)]
        noise = self.inputs.colour_variances(values) / np.square(self.scaling.deviation[colours])
        scaled[colours] /= 1 + noise / 2
        marks = (
            np.zeros((len(values), len(self.gaps)), bool)
            if guessed is None
            else guessed[:, self.gaps]
        )
        p_early = self.types.p_early(self.inputs.traits(values))
        return np.column_stack([squash(scaled), p_early, marks])


@dataclass(frozen=True)
class MixtureModel:
    method: ClassVar[str] = "mixture"
    own_distributions: ClassVar[bool] = True

    encoder: Encoder
    imputer: Imputer
    range: TrainingRange
    ensemble: Ensemble
    """Its networks describe the square root of redshift, whose errors are nearly symmetric."""
    calibration: Calibration = field(default_factory=Calibration)
    incomplete_calibration: Calibration = field(default_factory=Calibration)
    at_peak: bool = False
    """Whether `z_phot` keeps to one peak. Models of format version 1 take a mean over all."""
    typed: bool = True
    """Whether the two populations are types. If not, they only inform the networks."""
    reference: Reference | None = None

    @property
    def inputs(self) -> Inputs:
        return self.encoder.inputs

    def estimate(self, galaxies: Galaxies) -> Estimates:
        values = self.inputs.read(galaxies)
        estimates = self.finish(values, self.raw_quantiles(values), not_galaxies(galaxies))
        return estimates if self.typed else estimates.untyped()

    def raw_quantiles(self, values: Floats, voters: Bools | None = None) -> Floats:
        """Return distributions before calibration. `voters` (networks, galaxies) picks networks."""
        count = len(self.ensemble.networks)
        voters = np.ones((count, len(values)), bool) if voters is None else voters
        enough, usual = has_enough_bands(self.inputs, values), self.encoder.has_usual_gaps(values)
        ways = ((enough & usual, self._outputs), (enough & ~usual, self._filled_outputs))
        quantiles = np.full((len(values), len(LEVELS)), np.nan, np.float32)
        for members, run in ways:
            chosen = np.flatnonzero(members)
            for start in range(0, len(chosen), _BLOCK_ROWS):
                rows = chosen[start : start + _BLOCK_ROWS]
                quantiles[rows] = _pooled_quantiles(run(values[rows]), voters[:, rows])
        return quantiles

    def _outputs(self, values: Floats) -> Floats:
        return self.ensemble.outputs(self.encoder(self.imputer.filled(values), np.isnan(values)))

    def _filled_outputs(self, values: Floats) -> Floats:
        """Give each network other guesses at the gaps, so that the pool averages over them."""
        networks = self.ensemble.networks * -(-_FEWEST_COMPLETIONS // len(self.ensemble.networks))
        completions = self.imputer.completions(values, len(networks))
        return np.concatenate(
            [
                Ensemble(self.ensemble.scaling, (network,)).outputs(self.encoder(filled))
                for network, filled in zip(networks, completions, strict=True)
            ]
        )

    def finish(self, values: Floats, raw: Floats, not_galaxy: Bools) -> Estimates:
        """Calibrate raw distributions, widen those beyond the training range, and flag them."""
        incomplete = ~complete_rows(values)
        quantiles = self.calibration(raw)
        quantiles[incomplete] = self.incomplete_calibration(raw[incomplete])
        widening = self.range.widening(self.inputs.features(values))
        quantiles = keep_positive(widen(quantiles, widening))
        return Estimates.flagged(
            np.clip((peak_mean if self.at_peak else central_mean)(raw), *interval(quantiles, 68)),
            quantiles,
            self.encoder.types.p_early(self.inputs.traits(values)),
            incomplete,
            widening != 1,
            not_galaxy,
        )


def has_enough_bands(inputs: Inputs, values: Floats) -> Bools:
    return np.asarray(3 * np.isnan(inputs.mags(values)).sum(axis=1) <= len(inputs.bands))


def _pooled_quantiles(outputs: Floats, voters: Bools) -> Floats:
    log_weights, centres, log_widths = mixture_parameters(outputs)
    votes = np.tile(voters, (len(outputs) // len(voters), 1)).astype(np.float32)
    weights = np.exp(log_weights) * (votes / votes.sum(axis=0))[:, np.newaxis]
    parameters = (weights, centres, np.exp(log_widths))
    roots = mixture_quantiles(*(array.reshape(-1, outputs.shape[2]) for array in parameters))
    return np.square(keep_positive(roots))
