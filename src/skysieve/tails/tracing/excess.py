"""The summed weights minus a smooth background, with their noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.sky.grid import Grid
from skysieve.sky.smoothing import gaussian, local_plane, ratio, weighted_gaussian
from skysieve.storage import Record
from skysieve.tails.field import Field
from skysieve.tails.scores import Sums

# A typical tail's width, and a wide one's: the scales on which lumps could pass for a tail.
_SCATTER_KERNELS_DEG = (0.15, 0.3)
# Independent patches of sky. With fewer, the scatter is uncertain by more than a fifth.
_LEAST_KERNELS = 30
# For a Gaussian.
_MAD_TO_SIGMA = 1.4826


def to_sigma(excess: Floats, variance: Floats, third: Floats) -> Floats:
    """Return the Gaussian sigma as rare as `excess`, given the noise's 2nd and 3rd cumulants.

    A sum of a few large weights is skewed, so excess / noise would overstate its peaks. This is
    the signed root of the Poisson deviance, for the counts that have the same skew.
    """
    expected = np.maximum(ratio(variance**3, third**2, 0), 1e-3)
    seen = np.maximum(expected + ratio(excess, np.sqrt(variance), 0) * np.sqrt(expected), 1e-9)
    deviance = 2 * np.maximum(seen * np.log(seen / expected) - (seen - expected), 0)
    sigma: Floats = np.where(variance > 0, np.sign(excess) * np.sqrt(deviance), 0)
    return sigma


@dataclass(frozen=True)
class Excess(Record):
    grid: Grid
    exposure: Floats
    """The usable share of each pixel."""
    excess: Floats
    variance: Floats
    third: Floats
    """The field's shot noise in each pixel, as second and third cumulants."""
    background_deg: float
    scatter: float = 1.0
    """The scatter of the smoothed field, in units of its shot noise."""

    @property
    def inflation(self) -> float:
        """Real fields are lumpier than shot noise. Every significance is divided by this."""
        return max(self.scatter, 1)

    def shot_noise_map(self, smoothing_deg: float) -> Floats:
        """Return the smoothed excess in sigma of shot noise, and NaN off the footprint."""
        sigma = smoothing_deg / self.grid.pixel_deg
        # A Gaussian to the power n is a Gaussian that is narrower by the root of n.
        sums = (
            gaussian(image, sigma / np.sqrt(n)) * 2 * np.pi * sigma**2 / n
            for n, image in enumerate((self.excess, self.variance, self.third), start=1)
        )
        return np.where(self.exposure > 0, to_sigma(*sums), np.nan)

    def significance(self, smoothing_deg: float) -> Floats:
        return self.shot_noise_map(smoothing_deg) / self.inflation


def subtract_background(
    sums: Sums, field: Field, background_deg: float, tails: Sequence[Bools] = ()
) -> Excess:
    """Fit the background away from the cluster and from the pixels of any known `tails`."""
    exposure = field.usable
    radii = field.grid.radii_deg()
    clear = radii > min(1.5 * field.cluster_radius_deg, field.field_radius_deg)
    without_tails = clear & ~np.any(tails, axis=0)
    # In a small field, the tails may leave too little sky to fit.
    if (exposure * without_tails).sum() > 0.2 * (exposure * clear).sum():
        clear = without_tails
    fitted = exposure * clear
    sigma = background_deg / field.grid.pixel_deg
    totals = sums.powers * (fitted > 0)
    background = local_plane(totals[1], fitted, sigma) * exposure
    background *= _dust_factor(field, totals[1], background * clear, sigma)
    # The shape of the weights' distribution varies more slowly than their sum, and is noisier.
    variance, third = (background * local_plane(t, totals[1], 2 * sigma) for t in totals[2:])
    excess = np.where(exposure > 0, sums.weight - background, 0)
    result = Excess(field.grid, exposure, excess, variance, third, background_deg)
    return replace(result, scatter=_scatter(result, fitted))


def _dust_factor(field: Field, weight: Floats, background: Floats, sigma: float) -> Floats | float:
    """Dust hides faint stars even after dereddening. Fit how much, if the data show it."""
    known = np.isfinite(field.ebv).astype(float)
    if not known.any():
        return 1.0
    ebv = weighted_gaussian(field.ebv, known, 1.0)
    patches = np.nan_to_num(ebv - local_plane(np.nan_to_num(field.ebv), known, sigma))
    leverage = np.sum(background * patches**2)
    if not leverage > 0:
        return 1.0
    pulls = (weight - background) * patches
    slope, error = pulls.sum() / leverage, np.sqrt(np.sum(pulls**2)) / leverage
    if abs(slope) < 3 * error:
        return 1.0
    return np.asarray(np.exp(np.clip(slope * patches, -1, 1)))


def _scatter(excess: Excess, fitted: Floats) -> float:
    """Measure the noise on the scales of a tail's width, where the field is large enough."""
    clear = fitted > 0
    field_only = replace(
        excess,
        excess=excess.excess * clear,
        variance=excess.variance * clear,
        third=excess.third * clear,
    )
    scatters = []
    for kernel in _SCATTER_KERNELS_DEG:
        if fitted.sum() * excess.grid.pixel_area_deg2 > _LEAST_KERNELS * 4 * np.pi * kernel**2:
            values = field_only.shot_noise_map(kernel)[fitted > 0.5]
            scatters.append(_MAD_TO_SIGMA * np.median(np.abs(values - np.median(values))))
    return float(max(scatters, default=1))
