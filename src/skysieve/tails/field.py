"""The sky around a cluster: what the catalogue covers, and what else is there."""

from dataclasses import dataclass

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.sky.grid import Grid
from skysieve.sky.projection import Projection
from skysieve.storage import Record


@dataclass(frozen=True)
class Overdensity:
    ra: float
    dec: float
    radius_deg: float
    excess_stars: float


@dataclass(frozen=True)
class Field(Record):
    grid: Grid
    """The grid of every map, centred on the cluster. It can be coarsened twofold."""
    counts: Floats
    """Stars per pixel, on the footprint."""
    coverage: Floats
    """The share of each pixel that the catalogue covers."""
    masked: Bools
    """Pixels of other compact overdensities."""
    ebv: Floats
    """Mean E(B-V), or NaN where unknown."""
    covered: Bools
    """The footprint, on `grid` refined by a whole factor. Maps count only the stars on it."""
    core_grid: Grid
    """Much finer pixels, out to 1 deg or the field radius, for the cluster's profile."""
    core_coverage: Floats
    overdensities: tuple[Overdensity, ...]
    candidate_radius_deg: float
    field_radius_deg: float
    cluster_radius_deg: float
    """Where the cluster's own light fades into the field. Tails are sought beyond it."""
    field_density_deg2: float
    """The field's stars per square degree, near the cluster."""
    notes: tuple[str, ...] = ()
    """The values that were derived from the data, as sentences."""

    @property
    def projection(self) -> Projection:
        return self.grid.projection

    @property
    def usable(self) -> Floats:
        """The share of each pixel that is covered and not masked."""
        return np.where(self.masked, 0, self.coverage)

    @property
    def usual_smoothing_deg(self) -> float:
        """A typical tail's width: more where stars are sparse, and less in a small field."""
        for_forty_stars = np.sqrt(40 / (2 * np.pi * self.field_density_deg2))
        size = np.sqrt(self.coverage.sum() * self.grid.pixel_area_deg2)
        return round(float(np.clip(max(0.15, for_forty_stars), 0.03, max(size / 15, 0.03))), 3)

    def covers(self, x: Floats, y: Floats) -> Bools:
        """Say which plane positions lie on the footprint."""
        fine = self.grid.refined(len(self.covered) // self.grid.rows)
        inside: Bools = fine.lookup(self.covered, x, y)
        return inside

    def annulus_areas_deg2(self, edges_deg: Floats) -> Floats:
        """Return the covered sky between each pair of radii, inside `core_grid`."""
        radii = self.core_grid.radii_deg().ravel()
        order = np.argsort(radii)
        covered = np.concatenate([[0], np.cumsum(self.core_coverage.ravel()[order])])
        # Counting pixels by area, not by their centres, keeps thin annuli exact.
        within = np.pi * np.square(edges_deg) / self.core_grid.pixel_area_deg2
        area = np.interp(within, np.arange(len(covered)), covered) * self.core_grid.pixel_area_deg2
        return np.asarray(np.diff(area))
