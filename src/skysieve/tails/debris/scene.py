"""The stars and the sky that a stream is sought in and fitted to."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

from skysieve.arrays import Floats
from skysieve.sky.draws import position_draws
from skysieve.sky.footprint import Footprint
from skysieve.sky.frame import unit_vectors
from skysieve.tails.astrometry.measurements import ASTROMETRY
from skysieve.tails.debris.likelihood import MODULI, Weighed, heavy_tailed
from skysieve.tails.debris.photometry import StreamPhotometry
from skysieve.tails.debris.picks import Picks, Sieve

# Gaia's errors away from crowds are too small by about this (Vasiliev & Baumgardt 2021).
_ERROR_FACTOR = 1.05
_TILTS = np.linspace(-2, 2, 41)


@dataclass(frozen=True)
class StreamScene:
    """All that is not the stream is the field, the cluster's outskirts, and `further` stars.

    The field's model may hold too few stars of the stream's kind. So there is a further population,
    which is like the stream but spread as the field is, of whatever size fits best.
    """

    stars: Weighed
    sky: Footprint
    sieve: Sieve
    population: StreamPhotometry
    field_density: Floats
    """Stars per square degree, in each pixel."""

    @classmethod
    def of(
        cls,
        picks: Picks,
        sky: Footprint,
        sieve: Sieve,
        population: StreamPhotometry,
        outskirts: Floats | float = 0.0,
        field_density: Floats | None = None,
    ) -> Self:
        """`outskirts` are the stars' odds of being the cluster's."""
        if field_density is None:
            field_density = sky.smooth_density(sieve.usable > 0)
        stars, measured = picks.stars, sieve.measured(picks.stars)
        values, errors = measured.part(ASTROMETRY)
        errors = errors * np.where(measured.known[ASTROMETRY], _ERROR_FACTOR**2, 1)[:, None]
        photometric = np.array([population.ratio(stars, each) for each in MODULI])
        parallax = sieve.parallax + sieve.nearness_mas * (10 ** (-MODULI[:, None] / 5) - 1)
        ratios = heavy_tailed((values[2] - parallax) ** 2 / errors[2, 2], 1) * photometric
        x, y = sky.projection.to_plane(stars.ra, stars.dec)
        field = sky.grid.lookup(field_density, x, y, outside=np.inf)
        ratios /= np.sqrt(errors[2, 2]) * field * np.exp(picks.field_log_density)
        near = np.exp(-0.5 * ((MODULI[:, None] - sieve.expected(stars)[-1]) / 0.15) ** 2) + 1e-9
        likeness = picks.astrometric_ratio * np.average(photometric, 0, near)
        field_stars = np.sum(field_density * sieve.usable) * sky.grid.pixel_area_deg2
        weighed = Weighed(
            unit_vectors(stars.ra, stars.dec).astype("f4"),
            values[:2].astype("f4"),
            np.array([errors[0, 0], errors[1, 1], errors[0, 1]], "f4"),
            np.minimum(ratios, 1e30).astype("f4"),
            stars.cut_mag,
            picks.chance,
            position_draws(stars.ra, stars.dec, population.seed, "fit"),
            np.broadcast_to(outskirts, len(stars)),
            likeness / field_stars,
        )
        return cls(weighed, sky, sieve, population, field_density)

    def showing(self, picks: Picks, outskirts: Floats | float = 0.0) -> Self:
        """Put other stars in the same scene."""
        return self.of(picks, self.sky, self.sieve, self.population, outskirts, self.field_density)

    def only(self, rows: Any) -> Self:
        return replace(self, stars=self.stars[rows])

    def background(self, further: float) -> Floats:
        """Return each star's density as no member of the stream, over the field's."""
        return np.asarray(1 + self.stars.outskirts + further * self.stars.likeness)

    def further_gain(self, further: float, odds: Floats | float = 0.0) -> float:
        """Return what a further population adds to the log likelihood, beside a stream's `odds`."""
        rest = (1 + self.stars.outskirts) * self.stars.chance + odds
        return float(np.log1p(further * self.stars.likeness / rest).sum() - further)

    def best_further(self, odds: Floats | float = 0.0) -> float:
        best = minimize_scalar(
            lambda root: -self.further_gain(root**2, odds),
            bounds=(0, np.sqrt(len(self.stars) + 1)),
            options={"xatol": 0.1},
        )
        return float(best.x**2)

    def tilt(self, faintness: Floats, magnitude: Floats, modulus: Floats) -> Floats:
        """Return what `Warp.faintness` multiplies a star's odds by. Its mean is 1."""
        fainter = magnitude - np.interp(modulus, MODULI, self.population.mean_magnitudes)
        return np.asarray(np.exp(faintness * fainter - np.interp(faintness, _TILTS, self._tilted)))

    @cached_property
    def _tilted(self) -> Floats:
        quantiles = self.population.magnitudes
        offsets = _TILTS[:, None] * (quantiles - quantiles.mean())
        return np.asarray(logsumexp(offsets, axis=1, b=1 / len(quantiles)))
