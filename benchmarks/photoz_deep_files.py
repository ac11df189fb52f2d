"""The deep catalogues as plain tables, and the forms in which the benchmarks pose them."""

import os
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from scipy import stats

BANDS = "ugrizy"
MAGS, ERRORS = ([f"{prefix}_{band}" for band in BANDS] for prefix in ("mag", "err"))
NANOJANSKY = 31.4
_NOT_DETECTED = 99
_MAGS_PER_RELATIVE_FLUX = 2.5 / np.log(10)


def galaxy_file(name: str) -> Path:
    return Path(os.environ["SKYSIEVE_DATA"]) / "galaxies" / name


def deep_table(name: str) -> pd.DataFrame:
    """Return `redshift`, `MAGS` and `ERRORS`. Beside a magnitude of 99 stands its limit."""
    if name.endswith(".parquet"):
        return pd.read_parquet(galaxy_file(name))
    with h5py.File(galaxy_file(name)) as file:
        table = pd.DataFrame({key: column[:] for key, column in file["photometry"].items()})
    return table.rename(columns=lambda key: key.removesuffix("_lsst").replace("mag_err", "err"))


def undetected(table: pd.DataFrame) -> np.ndarray:
    return table[MAGS].to_numpy() == _NOT_DETECTED


def at_limits(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return magnitudes and errors as RAIL fills them: the limit, with an error of 1."""
    mags, errors, faint = table[MAGS].to_numpy(), table[ERRORS].to_numpy(), undetected(table)
    return np.where(faint, errors, mags), np.where(faint, 1, errors)


def as_signed_fluxes(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The files keep no flux below 1 sigma, so those are drawn as noise, which tells nothing."""
    mags, errors = at_limits(table)
    fluxes, faint = 10 ** (0.4 * (NANOJANSKY - mags)), undetected(table)
    sigmas = np.where(faint, fluxes, fluxes * errors / _MAGS_PER_RELATIVE_FLUX)
    noise = stats.truncnorm.rvs(-np.inf, 1, size=mags.shape, random_state=seed)
    names = [f"{prefix}_{band}" for prefix in ("flux", "flux_err") for band in BANDS]
    values = np.hstack([np.where(faint, sigmas * noise, fluxes), sigmas])
    return pd.DataFrame(values, columns=names).assign(redshift=table["redshift"].to_numpy())
