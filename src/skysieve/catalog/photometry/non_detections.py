"""Bands in which a source was looked for and is too faint, as against not observed."""

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.columns.rows import Rows
from skysieve.catalog.photometry.magnitudes import (
    MAGS_PER_RELATIVE_FLUX,
    MAX_ERROR,
    VALID_MAGS,
    Magnitudes,
    is_placeholder,
)

# SExtractor's 99, which dereddening can lower. 99.99 and -99 stand for no measurement at all.
_NOT_DETECTED_MAGS = (88.5, 99.001)
_DES_NOT_DETECTED_MAG = 37.5
_NO_ERROR = np.array([9.99, 9.999, 9.9999], np.float32)
# Noise does not reach this far below zero: a placeholder or a failed fit does.
_LEAST_SIGNAL_TO_NOISE = -5


def read_non_detections(
    magnitudes: Magnitudes, rows: Rows, kind: str, band: str
) -> tuple[Floats, Floats]:
    """Return the 1-sigma limiting magnitude, and the flux in sigmas, where a band is too faint.

    Both are NaN elsewhere. A limit that the file does not give is infinite.
    """
    role, error_role = magnitudes.role(kind, band), magnitudes.error_role(kind, band)
    assert role is not None
    values = rows.numbers(role).astype(float)
    errors = rows.numbers(error_role) if error_role else np.full(len(rows), np.nan)
    with np.errstate(all="ignore"):
        if error_role and "flux_" in error_role:
            flux_role = f"{error_role.partition('flux_')[0]}flux_{band}"
            sigmas = errors**-0.5 if "ivar_" in error_role else errors
            limits = magnitudes.unit(flux_role).zero_point - 2.5 * np.log10(sigmas)
            limits, signals = _from_fluxes(rows.numbers(flux_role), sigmas, limits)
        elif "flux_" in role:
            faint = (values < 0) & ~is_placeholder(values) & ~(errors < 0)
            limits, signals = np.where(faint, np.inf, np.nan), np.where(faint, 0, np.nan)
        else:
            limits, signals = _from_magnitudes(values, errors)
    # An error so large that a naked-eye source would be lost in it marks a failed measurement.
    failed = limits < VALID_MAGS[0]
    limits, signals = (np.where(failed, np.nan, each).astype("f4") for each in (limits, signals))
    return limits, signals


def _from_fluxes(fluxes: Floats, sigmas: Floats, limits: Floats) -> tuple[Floats, Floats]:
    signals = fluxes / sigmas
    no_magnitude = (signals * MAX_ERROR < MAGS_PER_RELATIVE_FLUX) | (
        limits - 2.5 * np.log10(signals) > VALID_MAGS[1]
    )
    marked = is_placeholder(fluxes) & (fluxes == np.round(fluxes))
    faint = no_magnitude & np.isfinite(limits) & (signals > _LEAST_SIGNAL_TO_NOISE) & ~marked
    return np.where(faint, limits, np.nan), np.where(faint, signals, np.nan)


def _from_magnitudes(mags: Floats, errors: Floats) -> tuple[Floats, Floats]:
    is_limit = (errors > MAX_ERROR + 0.1) & (errors <= VALID_MAGS[1])
    marked = (
        ((mags > _NOT_DETECTED_MAGS[0]) & (mags < _NOT_DETECTED_MAGS[1]))
        | ((mags > VALID_MAGS[1]) & (mags <= _DES_NOT_DETECTED_MAG))
        | np.isposinf(mags)
        | (is_limit & (np.isnan(mags) | (mags > VALID_MAGS[1])))
    ) & ~(errors < 0)
    swamped = (mags >= VALID_MAGS[0]) & (mags <= VALID_MAGS[1])
    swamped &= (errors > MAX_ERROR) & np.isfinite(errors) & ~is_placeholder(errors)
    swamped &= ~np.isin(errors.astype("f4"), _NO_ERROR)
    signals = MAGS_PER_RELATIVE_FLUX / errors
    limits = [np.where(is_limit, errors, np.inf), mags + 2.5 * np.log10(signals)]
    cases = [marked, swamped]
    return np.select(cases, limits, np.nan), np.select(cases, [0, signals], np.nan)
