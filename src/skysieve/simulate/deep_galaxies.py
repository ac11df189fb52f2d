"""A deep survey of toy galaxies, whose Lyman and 4000 Angstrom breaks can be confused.

The spectra are a power law with those two steps, and are fitted to no real galaxy. They serve to
test what is done with non-detections, selections and bins, where the truth is known.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from skysieve.arrays import Floats
from skysieve.catalog.photometry.fluxes import ZERO_POINTS
from skysieve.catalog.photometry.magnitudes import MAGS_PER_RELATIVE_FLUX

RUBIN_BANDS = {
    "u": (367, 27.6),
    "g": (483, 29.0),
    "r": (622, 29.0),
    "i": (755, 28.6),
    "z": (869, 27.9),
    "y": (971, 26.8),
}
"""Each band's wavelength in nm, and its 1-sigma limit."""
_FAINT_LIMIT, _SELECTED_AT_NM = 25.3, 755
_DISTANT_SHARE = 0.15
_LYMAN_NM, _BALMER_NM = 100, 400
_LYMAN_MAG = 5
# A step passes through a broad filter over about this much of the log of its wavelength.
_LOG_FILTER_WIDTH = 0.05
_ERROR_FLOOR = 0.005


def _spectra(log_nm: Floats, redshift: Floats, slope: Floats, balmer_mag: Floats) -> Floats:
    rest = log_nm - np.log1p(redshift)
    lyman, balmer = (
        0.5 + 0.5 * np.tanh((np.log(nm) - rest) / (2 * _LOG_FILTER_WIDTH))
        for nm in (_LYMAN_NM, _BALMER_NM)
    )
    return np.asarray(_LYMAN_MAG * lyman + balmer_mag * balmer - slope * rest)


def simulate_deep_galaxies(
    count: int,
    seed: int,
    bands: Mapping[str, tuple[float, float]] = RUBIN_BANDS,
    as_fluxes: bool = False,
) -> pa.Table:
    """Return signed fluxes in nJy, or magnitudes with 99 and the limit below 1 sigma."""
    rng, column = np.random.default_rng(seed), (count, 1)
    magnitude = _FAINT_LIMIT - np.minimum(rng.exponential(1.2, column), 6)
    near = 0.02 + rng.gamma(5, 0.17 * 10 ** (0.1 * (magnitude - 24.5)))
    distant = (rng.random(column) < _DISTANT_SHARE) & (magnitude > 23)
    redshift = np.where(distant, rng.uniform(2.4, 4.6, column), near)
    age = rng.random(column) * np.where(distant, 0.4, 1)
    shape = (redshift, rng.normal(0.2 + 1.2 * age, 0.15), rng.normal(0.6 + age, 0.08))
    wavelengths, limits = np.array(list(bands.values())).T
    mags = (
        magnitude
        + _spectra(np.log(wavelengths), *shape)
        - _spectra(np.log([_SELECTED_AT_NM]), *shape)
    )
    fluxes, sky = (10 ** (0.4 * (ZERO_POINTS["nJy"] - values)) for values in (mags, limits))
    sigmas = np.hypot(sky * rng.lognormal(0, 0.1, column), _ERROR_FLOOR * fluxes)
    fluxes += sigmas * rng.standard_normal(fluxes.shape)
    measured = {"flux": fluxes, "flux_err": sigmas}
    if not as_fluxes:
        seen, clipped = fluxes > sigmas, np.maximum(fluxes, sigmas)
        mags = ZERO_POINTS["nJy"] - 2.5 * np.log10(clipped)
        errors = MAGS_PER_RELATIVE_FLUX * sigmas / clipped
        measured = {"mag": np.where(seen, mags, 99), "err": np.where(seen, errors, mags)}
    columns = {
        f"{prefix}_{band}": values[:, index]
        for prefix, values in measured.items()
        for index, band in enumerate(bands)
    }
    return pa.table({"id": np.arange(count), "redshift": redshift[:, 0], **columns})
