"""Stars as vectors with covariances: magnitude, colour, pmra, pmdec and parallax, in that order.

A missing value has an enormous variance, so that every density integrates over it.
"""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.catalog.stars import Stars
from skysieve.sky.frame import local_axes
from skysieve.sky.projection import Projection

PHOTOMETRY, ASTROMETRY = slice(0, 2), slice(2, 5)
_NAMES = ("pmra", "pmdec", "parallax")
_MISSING_VARIANCE = 1e8
# Keeps the densities smooth in magnitude and colour, whose true errors they absorb.
_PHOTOMETRIC_ERROR_MAG = 0.03
# Added to each star's errors, for calibration that varies across a cluster and with magnitude.
_CALIBRATION_MAS = 0.015


def has_motion(stars: Stars) -> Bools:
    return np.asarray(np.isfinite(stars.extra("pmra")) & np.isfinite(stars.extra("pmdec")))


def colour_bands(stars: Stars) -> tuple[str, str]:
    """Return the usable bands on either side of the reference band: BP and RP, or g and i."""
    band = stars.reference_band
    usable = [b for b in stars.bands if b == band or np.isfinite(stars.mag(b)).mean() > 0.3]
    place = usable.index(band)
    return usable[max(place - 1, 0)], usable[min(place + 1, len(usable) - 1)]


def typical_error(magnitude: Floats) -> Floats:
    """Gaia DR3's, in mas or mas/yr: 0.02 when bright, 0.07 at G = 17 and 0.5 at G = 20."""
    return np.asarray(np.hypot(0.02, 0.5 * 10 ** (0.3 * (np.minimum(magnitude, 22) - 20))))


@dataclass(frozen=True)
class AstrometricStars:
    """The last axis of every array runs over the stars."""

    values: Floats
    covariance: Floats
    known: Bools
    """Which of `values` were measured."""
    has_errors: Bools
    """False where the motion's errors are `typical_error`."""
    ra: Floats
    dec: Floats

    @classmethod
    def of(cls, stars: Stars, colour: tuple[str, ...]) -> Self:
        blue, red = colour
        colours = stars.mag(blue) - stars.mag(red) + (0 if blue != red else np.nan)
        values = np.array([stars.cut_mag, colours, *map(stars.extra, _NAMES)], float)
        known = np.isfinite(values)
        known[2:4] = has_motion(stars)
        errors = np.array([stars.extra(f"{name}_error") for name in _NAMES], float)
        has_errors = np.isfinite(errors[:2]).all(axis=0)
        errors = np.where(np.isfinite(errors), errors, typical_error(values[0]))
        # A poor fit, as of a binary or a blend, scatters the solution by about its RUWE.
        errors *= np.fmax(stars.extra("ruwe"), 1)
        variances = np.full(values.shape, _PHOTOMETRIC_ERROR_MAG**2)
        variances[ASTROMETRY] = errors**2 + _CALIBRATION_MAS**2
        covariance = np.eye(5)[..., None] * np.where(known, variances, _MISSING_VARIANCE)
        correlation = np.nan_to_num(stars.extra("pmra_pmdec_corr"))
        covariance[2, 3] = covariance[3, 2] = correlation * errors[0] * errors[1]
        return cls(np.where(known, values, 0), covariance, known, has_errors, stars.ra, stars.dec)

    def __len__(self) -> int:
        return len(self.ra)

    def __getitem__(self, rows: Any) -> Self:
        picked = (getattr(self, each.name)[..., rows] for each in fields(self))
        return type(self)(*map(np.ascontiguousarray, picked))

    def part(self, which: slice) -> tuple[Floats, Floats]:
        """Return the values and covariance of `PHOTOMETRY` or of `ASTROMETRY`."""
        return self.values[which], self.covariance[which, which]

    def perspective(self, centre: Projection) -> Floats:
        """Return what turns the centre's (east, north, outward) motion into each star's own.

        It is shaped (2, 3, stars), and allows for the axes' turning across the sky.
        """
        own, middle = local_axes(self.ra, self.dec), local_axes(centre.ra, centre.dec)
        return np.asarray(np.einsum("ikn,jk->ijn", own[:2], middle))
