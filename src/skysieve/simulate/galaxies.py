"""A mock of SDSS's main galaxy sample, with SkyServer's column names and a known `true_type`.

Redshifts, colours and errors are fits to 19,426 SDSS galaxies with r < 17.77. Half-light radii are
fits to 1,000 more, and the dust and Petrosian offsets to 10,000. None of those had petroR90, so the
concentrations are set by hand, on either side of the usual divide of 2.6.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from skysieve.arrays import Floats

BANDS = "ugriz"
BATCH_ROWS = 100_000

_R = BANDS.index("r")
_FAINT_LIMIT = 17.77
_EARLY_SHARE = 0.526
_EXTINCTION_PER_EBV = np.array([5.155, 3.793, 2.751, 2.086, 1.479])
_MEDIAN_MAGS = np.array([19.283, 17.787, 17.024, 16.632, 16.343])
_MEDIAN_ERRORS = np.array([0.0525, 0.0077, 0.0060, 0.0061, 0.0145])
_LOG_ERROR_PER_MAG = np.array([0.548, 0.424, 0.392, 0.406, 0.540])
_LOG_ERROR_SCATTER = np.array([0.250, 0.158, 0.149, 0.168, 0.261])
_PETROSIAN_COLOUR_OFFSETS = np.array([-0.11, -0.03, 0.0, 0.02, 0.06])
_PETROSIAN_ERROR_RATIO = 3.5
_FIRST_ID = 1237650000000000001
_BAD_SPECTRUM_SHARE, _MISSING_BAND_SHARE = 0.02, 0.003


@dataclass(frozen=True)
class _Population:
    mean_depth_mag: float
    """How far the mean galaxy is above the faint limit."""
    redshift: tuple[float, float, float]
    """The mean at r = 17, its logarithmic slope with r, and the shape of its gamma distribution."""
    colours: tuple[tuple[float, ...], ...]
    """u-g, g-r, r-i and i-z as terms in 1, x, x^2 and dimness, where x = 10 z - 1."""
    colour_scatter: tuple[tuple[float, ...], ...]
    """The Cholesky factor of the colours' intrinsic covariance."""
    log_r50: tuple[float, float, float]
    """Terms in 1, r - 17 and ln(10 z), for arcseconds."""
    concentration: float
    petrosian_offset_mag: float


_LATE = _Population(
    0.825,
    (0.0847, 0.389, 4.9),
    (
        (1.336, -0.148, -0.066, -0.104),
        (0.660, 0.068, 0.046, -0.082),
        (0.385, 0.032, -0.044, -0.039),
        (0.242, -0.021, 0.013, -0.043),
    ),
    (
        (0.206, 0, 0, 0),
        (0.127, 0.071, 0, 0),
        (0.043, 0.026, 0.035, 0),
        (0.055, 0.034, 0.003, 0.034),
    ),
    (0.982, -0.300, -0.148),
    2.35,
    0.025,
)
_EARLY = _Population(
    1.047,
    (0.1135, 0.357, 8.0),
    (
        (1.843, 0.019, -0.003, -0.058),
        (0.914, 0.213, 0.057, -0.028),
        (0.411, 0.039, 0.016, -0.011),
        (0.327, 0.028, -0.024, -0.011),
    ),
    (
        (0.143, 0, 0, 0),
        (0.050, 0.045, 0, 0),
        (0.010, 0.012, 0.023, 0),
        (0.012, 0.014, 0.008, 0.021),
    ),
    (0.700, -0.417, 0.215),
    2.9,
    0.088,
)


def _draw(population: _Population, count: int, rng: np.random.Generator) -> dict[str, Floats]:
    r = _FAINT_LIMIT - np.minimum(rng.gamma(1.4, population.mean_depth_mag / 1.4, count), 6)
    mean, slope, shape = population.redshift
    redshift = 0.003 + rng.gamma(shape, (mean * np.exp(slope * (r - 17)) - 0.003) / shape)
    x, dimness = 10 * np.minimum(redshift, 0.3) - 1, r - 17 - 5 * np.log10(10 * redshift)
    colours = np.array(population.colours) @ [np.ones(count), x, x**2, dimness]
    colours += np.array(population.colour_scatter) @ rng.standard_normal((4, count))
    below_u = np.vstack([np.zeros(count), -np.cumsum(colours, axis=0)]).T
    largeness = rng.standard_normal(count)
    log_r50 = np.array(population.log_r50) @ [np.ones(count), r - 17, np.log(10 * redshift)]
    return {
        "redshift": redshift,
        "mags": below_u - below_u[:, [_R]] + r[:, np.newaxis],
        "largeness": largeness,
        "r50": np.exp(log_r50 + 0.3 * largeness),
        "concentration": population.concentration * rng.lognormal(0, 0.115, count),
        "petrosian_offset": rng.normal(population.petrosian_offset_mag, 0.08, count),
    }


def _batch(first_row: int, count: int, rng: np.random.Generator) -> pa.Table:
    early = rng.random(count) < _EARLY_SHARE
    drawn = [_draw(population, count, rng) for population in (_EARLY, _LATE)]
    truth = {name: np.where(early, drawn[0][name].T, drawn[1][name].T).T for name in drawn[0]}
    shape = truth["mags"].shape
    extinction = np.outer(rng.lognormal(np.log(0.0258), 0.64, count), _EXTINCTION_PER_EBV)
    # A larger galaxy covers more sky, so its errors are larger in every band.
    spread = 0.6 * truth["largeness"][:, np.newaxis] + 0.8 * rng.standard_normal(shape)
    log_errors = _LOG_ERROR_PER_MAG * (truth["mags"] - _MEDIAN_MAGS) + _LOG_ERROR_SCATTER * spread
    errors = _MEDIAN_ERRORS * np.exp(log_errors)
    model = truth["mags"] + extinction + errors * rng.standard_normal(shape)
    petrosian = model + truth["petrosian_offset"][:, np.newaxis] + _PETROSIAN_COLOUR_OFFSETS
    petrosian += _PETROSIAN_ERROR_RATIO * errors * rng.standard_t(5, shape)
    missing = rng.random(shape) < _MISSING_BAND_SHARE / len(BANDS)
    per_band = {
        "petroMag": np.where(missing, -9999, petrosian),
        "petroMagErr": np.where(missing, -1000, _PETROSIAN_ERROR_RATIO * errors),
        "modelMag": np.where(missing, -9999, model),
        "modelMagErr": np.where(missing, -1000, errors),
        "dered": np.where(missing, -9999, model - extinction),
        "extinction": extinction,
    }
    bad = rng.random(count) < _BAD_SPECTRUM_SHARE
    warned = bad & (rng.random(count) < 0.5)
    measured = {
        **{
            f"{prefix}_{band}": column
            for prefix, values in per_band.items()
            for band, column in zip(BANDS, values.T, strict=True)
        },
        "petroR50_r": truth["r50"],
        "petroR90_r": truth["r50"] * truth["concentration"],
        "z": np.where(bad, rng.uniform(0.003, 0.6, count), truth["redshift"]),
        "zConf": np.where(bad & ~warned, rng.uniform(0.3, 0.9, count), 0.999),
    }
    return pa.table(
        {
            "objID": _FIRST_ID + first_row + np.arange(count),
            "ra": rng.uniform(120, 240, count),
            "dec": np.degrees(np.arcsin(rng.uniform(0, 0.85, count))),
            **{name: column.astype(np.float32) for name, column in measured.items()},
            "zWarning": np.where(warned, 4, 0),
            "true_type": pa.array(["late", "early"]).take(early.astype(np.int8)),
        }
    )


def simulate_galaxies(count: int, seed: int, sample: int = 0) -> Iterator[pa.Table]:
    """Yield `count` galaxies in batches. Each `sample` number has its own galaxies and ids."""
    for start in range(0, count, BATCH_ROWS):
        rng = np.random.default_rng([seed, sample, start])
        yield _batch(sample * 10**9 + start, min(BATCH_ROWS, count - start), rng)
