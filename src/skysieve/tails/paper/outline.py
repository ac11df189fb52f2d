"""The cluster's tails as the paper sees them: patches of a map that lie above a contour."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skysieve.arrays import Bools
from skysieve.storage import Record
from skysieve.tails.paper.maps import PaperMap

CLUSTER, BOTH_TAILS, FIELD = "cluster", "both tails", "field"
"""The parts of R0, besides each arm, in which stars are counted."""


@dataclass(frozen=True)
class Arm:
    """The patches above the contour on one side of the cluster."""

    name: str
    pixels: Bools
    length_deg: float
    """The angle from the cluster's centre to the farthest pixel, as the paper measures it."""
    position_angle_deg: float


@dataclass(frozen=True)
class Outline(Record):
    sky: PaperMap
    """The map, against the background of `region`."""
    region: Bools
    """The paper's R0."""
    level_sigma: float
    inner_radius_deg: float
    arms: tuple[Arm, ...]
    """Up to two, the more northern first."""
    control_lengths_deg: tuple[float, ...]
    """The lengths that the same walk gives at right angles to the arms. 0 where it finds none."""

    @property
    def arm_pixels(self) -> Bools:
        pixels = np.zeros_like(self.region)
        for arm in self.arms:
            pixels |= arm.pixels
        return pixels

    @property
    def kept(self) -> Bools:
        """The cluster and its arms, without noise and other overdensities."""
        near = self.sky.grid.radii_deg() <= self.inner_radius_deg
        return self.arm_pixels | (near & (self.sky.significance >= self.level_sigma))

    def describe(self) -> dict[str, Any]:
        """Return everything but the images."""
        return {
            "region_background": self.sky.background,
            "level_sigma": self.level_sigma,
            "inner_radius_deg": self.inner_radius_deg,
            "arms": [
                {key: value for key, value in vars(arm).items() if key != "pixels"}
                for arm in self.arms
            ],
            "control_lengths_deg": self.control_lengths_deg,
        }
