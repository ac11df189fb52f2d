"""Finds, loses and measures a scene's sources as SDSS would."""

from statistics import NormalDist
from typing import Any

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.simulate.stars.conditions import AREA, Conditions
from skysieve.simulate.stars.photometry import BANDS, EXTINCTION, R_BAND, R_RANGE, magnitude_errors
from skysieve.simulate.stars.scene import Sources

MISSING = -9999.0
_MISSING_SHARE = np.array([0.002, 0.0004, 0.0001, 0.0002, 0.001])

POINT_SOURCE_LIMIT = 0.05
_STAR, _GALAXY = 6, 3
_PIPELINE_GALAXY_LIMIT = 0.145  # SDSS types a source by its PSF minus model magnitude.
# With the scene's galaxies, this gives the totals of Zou et al.: 7.4 million stars, 7.9 galaxies.
_FAINT_RISE_PER_MAG = 1.1


def _completeness(r: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp((r - 22.75) / 0.3)))


def _shape_noise(r: Floats) -> Floats:
    """Return the scatter of a point source's PSF minus exponential magnitude."""
    return np.asarray(0.008 + 0.028 * np.exp(0.75 * (r - 22)))


def losses(r: Floats) -> Floats:
    """Return how many sources there are for each that is detected and passes as a point."""
    fitted = np.minimum(r, R_RANGE[1])
    passing = np.vectorize(NormalDist().cdf)(POINT_SOURCE_LIMIT / _shape_noise(fitted))
    return np.asarray(np.exp(_FAINT_RISE_PER_MAG * (r - fitted)) / passing / _completeness(fitted))


def detected(sources: Sources, conditions: Conditions, rng: np.random.Generator) -> Bools:
    r = sources.mags[:, R_BAND] + conditions.shallower_mag[AREA.pixel_of(sources.ra, sources.dec)]
    return rng.random(len(sources), np.float32) < _completeness(r)


def measure(
    sources: Sources, is_galaxy: Bools, conditions: Conditions, rng: np.random.Generator
) -> dict[str, Any]:
    """Return SkyServer's columns, other than the identifier and the position."""
    count, pixel = len(sources), AREA.pixel_of(sources.ra, sources.dec)
    ebv, shallower = conditions.ebv[pixel], conditions.shallower_mag[pixel]
    mags = sources.mags.T + EXTINCTION[:, np.newaxis] * (ebv + conditions.ebv_error[pixel])
    errors = np.ascontiguousarray(magnitude_errors(sources.mags + shallower[:, np.newaxis]).T)

    r = sources.mags[:, R_BAND]
    extent = _shape_noise(r + shallower) * rng.standard_normal(count, np.float32)
    resolved = np.flatnonzero(is_galaxy)
    typical = 0.4 * np.exp(0.22 * (22 - np.maximum(r[resolved], 16)))
    extent[resolved] += POINT_SOURCE_LIMIT + typical * rng.gamma(2.5, 0.4, len(resolved))
    exp_mag = mags[R_BAND] - extent

    for band, share in enumerate(_MISSING_SHARE):
        lost = rng.integers(count, size=rng.binomial(count, share))
        mags[band, lost] = errors[band, lost] = MISSING
    return {
        "type": np.where(extent > _PIPELINE_GALAXY_LIMIT, _GALAXY, _STAR).astype(np.int16),
        **{f"psfMag_{band}": column for band, column in zip(BANDS, mags, strict=True)},
        **{f"psfMagErr_{band}": column for band, column in zip(BANDS, errors, strict=True)},
        "expMag_r": exp_mag,
        **{f"extinction_{band}": ebv * each for band, each in zip(BANDS, EXTINCTION, strict=True)},
    }
