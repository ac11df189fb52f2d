"""The excess in rings around the cluster, filtered for a tail that crosses each ring.

Every pixel is in one ring only, so the rings' noise is independent.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from skysieve.arrays import Floats
from skysieve.sky.smoothing import ratio
from skysieve.tails.tracing.excess import Excess, to_sigma

# Gaussian sigmas, from about a pixel up. In steps of 1.8, a tail between two loses 2% of its sigma.
WIDTHS_DEG = np.array([0.06, 0.11, 0.2, 0.36])
# A typical tail, in the middle of that range. Noise levels and limits are quoted for it.
REFERENCE_WIDTH_DEG = 0.15
# Bins around a ring are half the narrowest width.
_ARC_DEG = 0.03
# A cluster's faint outskirts go on beyond the radius at which its plain counts fade.
_HALO_RADII = 3


@dataclass(frozen=True)
class Ring:
    sigma: Floats
    """The filtered excess in sigma, as (widths, angles)."""
    response: Floats
    """The sigma that a tail would give, per unit of weight per degree."""


class Rings:
    def __init__(self, excess: Excess, cluster_radius_deg: float) -> None:
        grid = excess.grid
        usable = excess.exposure > 0
        x, y = (axis[usable] for axis in np.broadcast_arrays(*grid.centres()))
        radius = np.hypot(x, y)
        edges = [cluster_radius_deg]
        while edges[-1] < radius.max():
            # Rings are 2 to 4 pixels wide, and thinnest near the cluster, where tails bend most.
            edges.append(edges[-1] + float(np.clip(0.15 * edges[-1], 0.1, 0.2)))
        self.edges_deg = np.array(edges)
        self.radii_deg = (self.edges_deg[1:] + self.edges_deg[:-1]) / 2
        self._halo_radius_deg = _HALO_RADII * cluster_radius_deg
        self._inflation = excess.inflation
        order = np.argsort(radius)
        self._starts = np.searchsorted(radius[order], self.edges_deg)
        self._turns = (np.arctan2(x, y) / (2 * np.pi) % 1)[order]
        area = excess.exposure * grid.pixel_area_deg2
        images = (excess.excess, excess.variance, excess.third, area)
        self._pixels = np.stack([image[usable][order] for image in images])
        self._filtered: dict[int, Ring] = {}

        inner = slice(int(np.searchsorted(radius[order], cluster_radius_deg + 3)))
        noise = self._pixels[1, inner].sum() / self._pixels[3, inner].sum()
        self.unit_amplitude = float(
            excess.inflation * np.sqrt(2 * np.sqrt(np.pi) * REFERENCE_WIDTH_DEG * noise)
        )
        """The weight per degree at which one degree of a typical tail stands at 1 sigma."""

    def __len__(self) -> int:
        return len(self.radii_deg)

    def __getitem__(self, number: int) -> Ring:
        if number not in self._filtered:
            self._filtered[number] = self._filter(number)
        return self._filtered[number]

    def _filter(self, number: int) -> Ring:
        circumference = 2 * np.pi * self.radii_deg[number]
        count = int(circumference / _ARC_DEG) + 1
        members = slice(self._starts[number], self._starts[number + 1])
        bins = (self._turns[members] * count).astype(int) % count
        excess, variance, third, area = (
            np.bincount(bins, values[members], count).astype(float) for values in self._pixels
        )

        def convolve(values: Floats, width_deg: float, power: int = 1) -> Floats:
            sigma = min(width_deg, circumference / 8) * count / circumference / np.sqrt(power)
            smooth: Floats = ndimage.gaussian_filter1d(values, sigma, mode="wrap")
            return smooth * float(np.sqrt(2 * np.pi) * sigma)

        if self.radii_deg[number] < self._halo_radius_deg and area.any():
            # The cluster's own outskirts are raised at every angle, and a tail is not.
            density = ratio(convolve(excess, WIDTHS_DEG[0]), convolve(area, WIDTHS_DEG[0]))
            excess = excess - max(np.median(density[area > 0]), 0) * area

        sigmas, responses = [], []
        for width in WIDTHS_DEG:
            noise = convolve(variance, width, 2)
            sigmas.append(to_sigma(convolve(excess, width), noise, convolve(third, width, 3)))
            signal = convolve(area, width, 2) / (np.sqrt(2 * np.pi) * width)
            responses.append(ratio(signal, np.sqrt(noise), 0))
        return Ring(*(np.array(each, np.float32) / self._inflation for each in (sigmas, responses)))
