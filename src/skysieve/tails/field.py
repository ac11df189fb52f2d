"""The sky around a target."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.stars import Stars
from skysieve.sky.footprint import Footprint
from skysieve.sky.grid import Grid
from skysieve.tails.astrometry.model import MovingCluster


@dataclass(frozen=True)
class CoredFootprint(Footprint):
    """A footprint whose grid is centred on a cluster."""

    core_grid: Grid
    """Much finer pixels, out to 1 deg or past a larger cluster, for the cluster's profile."""
    core_coverage: Floats

    @property
    def core_reach_deg(self) -> float:
        return self.core_grid.west * self.core_grid.pixel_deg

    def without_masked_core(self) -> Self:
        """Take the other overdensities out of `core_coverage`."""
        x, y = np.broadcast_arrays(*self.core_grid.centres())
        masked = self.grid.lookup(self.masked, x, y)
        return replace(self, core_coverage=self.core_coverage * ~masked)

    def annulus_areas_deg2(self, edges_deg: Floats) -> Floats:
        """Return the covered sky between each pair of radii, inside `core_grid`."""
        radii = self.core_grid.radii_deg().ravel()
        order = np.argsort(radii)
        covered = np.concatenate([[0], np.cumsum(self.core_coverage.ravel()[order])])
        # Counting pixels by area, not by their centres, keeps thin annuli exact.
        within = np.pi * np.square(edges_deg) / self.core_grid.pixel_area_deg2
        area = np.interp(within, np.arange(len(covered)), covered) * self.core_grid.pixel_area_deg2
        return np.asarray(np.diff(area))


@dataclass(frozen=True)
class Field(CoredFootprint):
    """The sky around a cluster, with that cluster's extent."""

    candidate_radius_deg: float
    field_radius_deg: float
    cluster_radius_deg: float
    """Where the cluster's own light fades into the field. Tails are sought beyond it."""
    field_density_deg2: float
    """The field's stars per square degree, near the cluster."""
    notes: tuple[str, ...] = ()
    """The values that were derived from the data, as sentences."""
    moving: MovingCluster | None = None
    """The cluster and the field in astrometry, if the stars have it and it shows the cluster."""
    picked_by_motion: bool = False
    """Whether `moving` sorts the stars for training, so that the field may overlap the cluster."""
    has_cluster: bool = True
    """If not, the target is a stream, the grid is centred on the catalogue, and the radii are 0."""

    @property
    def member_reach_deg(self) -> float:
        """The members' fitted density has no edge, but is negligible well inside this."""
        return max(self.core_reach_deg, 6 * self.cluster_radius_deg)

    def rough_membership(self, stars: Stars) -> Floats:
        """Return each star's chance of being the cluster's, before any network is trained."""
        assert self.moving is not None
        close = self.projection.distance_deg(stars.ra, stars.dec) < self.member_reach_deg
        chance = np.zeros(len(stars))
        chance[close] = self.moving.rough_membership(stars[close])
        return chance

    @property
    def usual_smoothing_deg(self) -> float:
        """A typical tail's width: more where stars are sparse, and less in a small field."""
        # Forty stars under the kernel keep its noise near to Gaussian.
        for_forty_stars = np.sqrt(40 / (2 * np.pi * self.field_density_deg2))
        size = np.sqrt(self.coverage.sum() * self.grid.pixel_area_deg2)
        return round(float(np.clip(max(0.15, for_forty_stars), 0.03, max(size / 15, 0.03))), 3)
