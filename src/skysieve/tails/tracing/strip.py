"""The pixels along a track, and fits of a tail's Gaussian cross-section to them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from skysieve.arrays import Floats
from skysieve.sky.track import Track
from skysieve.tails.response import Response
from skysieve.tails.tail import Estimate
from skysieve.tails.tracing.excess import Excess

# 2.5 sigma of the widest trial.
_REACH_DEG = 1.5
# Steps of 5%, from well under a pixel to well over the widest tail that is sought.
_TRIAL_WIDTHS_DEG = np.geomspace(0.015, 0.6, 75)
# A fifth of a pixel, so binning adds no width to speak of.
_ACROSS_STEP_DEG = 0.01


@dataclass(frozen=True)
class Strip:
    """The excess is in stars: weight over the mean weight of a member."""

    along: Floats
    across: Floats
    area: Floats
    stars: Floats
    variance: Floats
    third: Floats
    source: Excess
    response: Response

    @classmethod
    def around(cls, track: Track, excess: Excess, response: Response, start_deg: float) -> Self:
        along, across = track.coordinates(*excess.grid.centres(), _REACH_DEG)
        keep = (excess.exposure > 0) & (along >= start_deg) & (along <= track.length_deg)
        unit = response.mean_weight
        return cls(
            along[keep],
            across[keep],
            excess.exposure[keep] * excess.grid.pixel_area_deg2,
            excess.excess[keep] / unit,
            excess.variance[keep] * (excess.inflation / unit) ** 2,
            excess.third[keep] / unit**3,
            excess,
            response,
        )

    def between(self, start_deg: float, end_deg: float) -> Self:
        keep = (self.along >= start_deg) & (self.along < end_deg)
        names = ("along", "across", "area", "stars", "variance", "third")
        return replace(self, **{name: getattr(self, name)[keep] for name in names})

    def blurred(self, width_deg: Any) -> Floats:
        """Return the width that a tail appears to have in square pixels."""
        return np.asarray(np.sqrt(np.square(width_deg) + self.source.grid.pixel_area_deg2 / 12))

    def template(self, width_deg: Any) -> Floats:
        """Return the stars that each pixel gets from a tail of one star per degree."""
        return self.area * _bell(self.across, self.blurred(width_deg))

    def noise(self, tail_stars: Floats, power: int = 2) -> Floats:
        """Return each pixel's variance, or third cumulant, with the tail's own shot noise."""
        per_star = self.response.moment(power) / self.response.mean_weight ** (power - 1)
        return (self.variance if power == 2 else self.third) + per_star * np.maximum(tail_stars, 0)

    def density(self, width_deg: float, guess: float = 0) -> Estimate:
        """Fit the stars per degree, given the width and roughly the density."""
        template = self.template(width_deg)
        weight = template / self.noise(guess * template)
        if not (information := float(weight @ template)) > 0:
            return Estimate(np.nan, np.inf)
        error = np.sqrt((1 + self._background_share(width_deg)) / information)
        return Estimate(float(weight @ self.stars) / information, float(error))

    def _background_share(self, width_deg: float) -> float:
        """Return the variance that the fitted background adds to a density, against shot noise."""
        window = self.source.background_deg
        return float(
            min(np.ptp(self.along) / (2 * np.sqrt(np.pi) * window), 1) * width_deg / window
        )

    def width(self, guess_deg: float, density: float, offset_error_deg: float) -> Estimate:
        """Return the posterior median and 68% half-range, over the density and an offset."""
        precision = 1 / self.noise(density * self.template(guess_deg))
        steps = np.rint((self.across + _REACH_DEG) / _ACROSS_STEP_DEG).astype(int)
        pull = np.bincount(steps, precision * self.area * self.stars)
        information = np.bincount(steps, precision * self.area**2)
        across = np.arange(len(pull)) * _ACROSS_STEP_DEG - _REACH_DEG
        shifts = np.linspace(-2.5, 2.5, 11)[:, np.newaxis]
        shapes = _bell(
            across - offset_error_deg * shifts[..., np.newaxis],
            self.blurred(_TRIAL_WIDTHS_DEG)[:, np.newaxis],
        )
        norm = np.sqrt(shapes**2 @ information + 1e-300)
        tempering = 1 + self._background_share(guess_deg)
        fit = np.maximum(shapes @ pull / norm, 0) ** 2 / (2 * tempering) - shifts**2 / 2
        # The priors are flat in width and in density, and the trial widths are spaced in log.
        posterior = (np.exp(fit - fit.max()) / norm).sum(axis=0) * _TRIAL_WIDTHS_DEG
        below = (np.cumsum(posterior) - posterior / 2) / posterior.sum()
        # A fitted track leans toward the noise, which hides half of its own variance.
        widths = np.sqrt(_TRIAL_WIDTHS_DEG**2 + offset_error_deg**2 / 2)
        low, median, high = np.interp([0.16, 0.5, 0.84], below, widths)
        return Estimate(float(median), float(high - low) / 2)


def _bell(across: Floats, width: Floats) -> Floats:
    return np.asarray(np.exp(-0.5 * (across / width) ** 2) / (np.sqrt(2 * np.pi) * width))
