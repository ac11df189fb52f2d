"""The paper's map: mean probability per bin, smoothed, upsampled, and set against its scatter."""

import logging
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import ndimage

from skysieve.arrays import Bools, Floats
from skysieve.config.tails import TailsSettings
from skysieve.config.zou2009 import MapSettings
from skysieve.errors import InputError
from skysieve.sky.grid import Grid, block_sum
from skysieve.sky.images import SkyImage
from skysieve.sky.smoothing import ratio, weighted_gaussian
from skysieve.storage import Record
from skysieve.tails.field import Field
from skysieve.tails.scores import Sums
from skysieve.tails.tracing.excess import Excess

Value = TypeVar("Value", bound=np.generic)
logger = logging.getLogger(__name__)

# With fewer, the mean probability is too skewed for a Gaussian background.
_LEAST_STARS_PER_BEAM = 50
_LEAST_BEAMS = 20
"""With fewer independent patches of background, the map cannot give its own scatter."""
# For a Gaussian.
_QUARTILES_PER_SIGMA = 1.349


@dataclass(frozen=True)
class Background:
    mean: float
    sigma: float
    from_map: bool
    """False where the field is too small, and sigma is the shot noise of its stars."""


@dataclass(frozen=True)
class PaperMap(Record):
    grid: Grid
    probability: Floats
    """Smoothed mean probability. NaN off the footprint."""
    star_density_deg2: Floats
    """Mapped stars per square degree of covered sky, smoothed alike."""
    is_background: Bools
    """Covered pixels that are clear of the cluster and of other overdensities."""
    background: Background
    smoothing_arcmin: float
    outer_density_deg2: float
    """The unsmoothed surface density of the sky beyond the cluster."""

    @property
    def significance(self) -> Floats:
        """Standard deviations above the background. Not a calibrated significance."""
        return (self.probability - self.background.mean) / self.background.sigma

    @property
    def surface_density_deg2(self) -> Floats:
        return self.probability * self.star_density_deg2

    def against(self, region: Bools) -> Self:
        """Fit the Gaussian background again in a region, if that is large enough."""
        values = self.probability[self.is_background & region]
        beam_deg2 = _beam_deg2(self.smoothing_arcmin)
        if len(values) * self.grid.pixel_area_deg2 < _LEAST_BEAMS * beam_deg2:
            return self
        # Quartiles fit the Gaussian's core, which the tails do not move.
        low, middle, high = np.percentile(values, [25, 50, 75]).tolist()
        if low == high:
            return self
        sigma = (high - low) / _QUARTILES_PER_SIGMA
        return replace(self, background=Background(middle, sigma, from_map=True))


def _beam_deg2(smoothing_arcmin: float) -> float:
    """Return the area whose plain mean is as noisy as the Gaussian's."""
    return 4 * np.pi * (smoothing_arcmin / 60) ** 2


def median_filter(image: Floats, width: int) -> Floats:
    """Return the median of each window's finite values. NaN pixels stay NaN."""
    padded = np.pad(image, width // 2, constant_values=np.nan)
    windows = np.sort(sliding_window_view(padded, (width, width)).reshape(*image.shape, -1))
    count = np.isfinite(windows).sum(axis=-1, keepdims=True)
    middles = np.take_along_axis(windows, np.concatenate([count - 1, count], -1) // 2, axis=-1)
    return np.where(np.isnan(image), np.nan, middles.mean(axis=-1))


def upsample(image: Floats, factor: int) -> Floats:
    """Interpolate by cubic splines. Holes take their nearest value first, so they do not ring."""
    nearest = ndimage.distance_transform_edt(
        np.isnan(image), return_distances=False, return_indices=True
    )
    fine: Floats = ndimage.zoom(image[tuple(nearest)], factor, mode="nearest", grid_mode=True)
    return fine


def resampled(image: NDArray[Value], source: Grid, target: Grid) -> NDArray[Value]:
    """Give each pixel of `target` the value under its centre, or 0 off the source."""
    values: NDArray[Value] = source.lookup(image, *target.centres())
    return values


def _binned(grid: Grid, factor: int, *images: Floats) -> tuple[Grid, list[Floats]]:
    """Add pixels up into bins that have a corner at the cluster."""
    south, west = -grid.south % factor, -grid.west % factor
    north, east = -(grid.rows + south) % factor, -(grid.columns + west) % factor
    padded = replace(
        grid,
        west=grid.west + west,
        south=grid.south + south,
        columns=grid.columns + west + east,
        rows=grid.rows + south + north,
    )
    margins = (south, north), (west, east)
    return padded.coarsened(factor), [block_sum(np.pad(each, margins), factor) for each in images]


def _clear_sky(field: Field, grid: Grid, beyond_deg: float) -> Bools:
    usable = resampled(field.usable, field.grid, grid) > 0
    radii = grid.radii_deg()
    clear: Bools = usable & (radii >= min(beyond_deg, float(np.median(radii[usable]))))
    return clear


def smooth_map(
    sums: Sums, field: Field, settings: MapSettings, smoothing_arcmin: float | None = None
) -> PaperMap:
    """Follow the paper's section 4.3. The Gaussian is one bin wide unless stars are too sparse."""
    clear = _clear_sky(field, field.grid, field.cluster_radius_deg)
    stars, total, squares = sums.powers[:3, clear].sum(axis=1).tolist()
    variance = squares / stars - (total / stars) ** 2 if stars > 1 else 0
    if variance <= 0:
        raise InputError(
            f"The paper method's map has only {stars:.0f} field stars, and no scatter to measure. "
            "Raise tails.paper.training.faint_limit_mag, or use a wider catalogue."
        )
    density_deg2 = stars / (field.coverage[clear].sum() * field.grid.pixel_area_deg2)
    if smoothing_arcmin is None:
        sparse_arcmin = np.sqrt(_LEAST_STARS_PER_BEAM / (density_deg2 * _beam_deg2(1)))
        smoothing_arcmin = max(settings.bin_arcmin, round(float(sparse_arcmin), 1))
        logger.info("The paper method smooths with a Gaussian of %g arcmin.", smoothing_arcmin)

    factor = max(round(settings.bin_arcmin / 60 / field.grid.pixel_deg), 1)
    area_deg2 = field.coverage * field.grid.pixel_area_deg2
    bins, (count, weight, area_deg2) = _binned(
        field.grid, factor, sums.count, sums.weight, area_deg2
    )
    sigma_bins = smoothing_arcmin / 60 / bins.pixel_deg
    filtered = median_filter(ratio(weight, count), settings.median_bins)

    grid = bins.refined(settings.upsampling)
    footprint = resampled(field.coverage > 0, field.grid, grid)

    def finished(values: Floats, weights: Floats, most: float) -> Floats:
        fine = upsample(weighted_gaussian(values, weights, sigma_bins), settings.upsampling)
        return np.where(footprint, fine.clip(0, most), np.nan)

    shot_noise = float(np.sqrt(variance / (density_deg2 * _beam_deg2(smoothing_arcmin))))
    return PaperMap(
        grid,
        finished(filtered, count, 1),
        finished(ratio(count, area_deg2), area_deg2, np.inf),
        _clear_sky(field, grid, field.cluster_radius_deg + 2 * smoothing_arcmin / 60),
        Background(total / stars, shot_noise, from_map=False),
        smoothing_arcmin,
        density_deg2 * total / stars,
    ).against(footprint)


def significance_map(sums: Sums, excess: Excess, field: Field, settings: TailsSettings) -> SkyImage:
    sky = smooth_map(sums, field, settings.paper.map, settings.smoothing_arcmin)
    return SkyImage(sky.grid, sky.significance, "standard deviations above the background")
