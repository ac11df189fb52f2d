"""Asinh magnitudes, which stay finite as a flux falls through zero.

Far above the noise they are ordinary magnitudes, so bright surveys see no difference.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.catalog.photometry.magnitudes import MAGS_PER_RELATIVE_FLUX
from skysieve.photoz.measurements import Measurements

# With fewer faint galaxies than this in a band, a network cannot learn what faintness means.
# Below this share they are failed measurements, such as SDSS has in u, and no sign of a break.
_FEWEST_FAINT, _LEAST_FAINT_SHARE = 20, 0.004
_LEAST_NOISE = 0.3
# Bright galaxies' errors come from calibration and their own light, and say little of the depth.
_NOISIEST_SHARE = 0.2
# Without errors, a band in which everything is detected must go well past its faintest galaxy.
_UNSEEN_DEPTH_MAG = 3


@dataclass(frozen=True)
class Softening:
    depths: tuple[float, ...]
    """Each band's usual 1-sigma limit in the training catalogue."""
    has_faint: tuple[bool, ...]
    """Whether the training set reaches that limit.

    If not, its magnitudes stay as they are, and a bare 99 counts as not observed.
    """

    @classmethod
    def of(cls, measured: Measurements, trained: Bools) -> Self:
        """The depths come from every row, so that no spectrum has a say in the colours."""
        faint = ~np.isnan(measured.limits) | (measured.errors > MAGS_PER_RELATIVE_FLUX)
        fewest = max(_FEWEST_FAINT, _LEAST_FAINT_SHARE * trained.sum())
        has_faint = (faint[trained].sum(axis=0) >= fewest).tolist()
        columns = zip(measured.mags.T, measured.errors.T, measured.limits.T, has_faint, strict=True)
        return cls(tuple(_depth(*column) for column in columns), tuple(has_faint))

    @property
    def one_sigma_mags(self) -> Floats:
        return np.asarray(np.array(self.depths) - MAGS_PER_RELATIVE_FLUX * np.arcsinh(0.5), "f4")

    def __call__(self, measured: Measurements) -> Measurements:
        """Return soft magnitudes and their errors, which are NaN only where not observed."""
        depths, unit = np.array(self.depths, "f4"), np.float32(MAGS_PER_RELATIVE_FLUX)
        usual = np.where(self.has_faint, depths, np.float32(np.nan))
        limits = np.where(np.isinf(measured.limits), usual, measured.limits)
        # In units of the usual noise.
        fluxes, noise = np.exp((depths - measured.mags) / unit), np.exp((depths - limits) / unit)
        faint = ~np.isnan(limits)
        noise = np.where(faint, noise, fluxes * measured.errors / unit)
        fluxes = np.where(faint, noise * measured.signals, fluxes)
        # A huge error on a tiny flux, as SDSS's own soft magnitudes have, is no sign of depth.
        noise = np.where(noise > fluxes, np.maximum(noise, _LEAST_NOISE), noise)
        soft = faint | self.has_faint
        return replace(
            measured,
            mags=np.where(soft, depths - unit * np.arcsinh(fluxes / 2), measured.mags),
            errors=np.where(soft, unit * noise / np.hypot(fluxes, 2), measured.errors),
        )


def _depth(mags: Floats, errors: Floats, limits: Floats, has_faint: bool) -> float:
    if (known := np.isfinite(mags) & (errors > 0)).sum() >= _FEWEST_FAINT:
        noisy = known & (errors >= np.quantile(errors[known], 1 - _NOISIEST_SHARE))
        return float(
            np.median(mags[noisy] - 2.5 * np.log10(errors[noisy] / MAGS_PER_RELATIVE_FLUX))
        )
    if np.isfinite(limits).any():
        return float(np.median(limits[np.isfinite(limits)]))
    return float(np.nanquantile(mags, 0.99)) + (0 if has_faint else _UNSEEN_DEPTH_MAG)
