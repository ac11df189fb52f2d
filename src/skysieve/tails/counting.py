"""Counting a stream of stars on the map and on a finer grid about the cluster."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.catalog.stars import Stars
from skysieve.config.tails import FootprintSettings
from skysieve.errors import InputError
from skysieve.sky.cone import find_cone
from skysieve.sky.footprint import find_footprint, rough_density
from skysieve.sky.grid import Grid, block_sum
from skysieve.sky.smoothing import ratio
from skysieve.tails.density import RadialSky, thin_edges_deg
from skysieve.tails.field import CoredFootprint

# Bounds the memory and time that the search for holes takes.
_MOST_FINE_PIXELS = 4_000_000
# Pixels of 12 arcsec out to 1 deg, which resolve a cluster's core.
_CORE_PIXELS_A_SIDE = 600

StarStream = Callable[[], Iterable[Stars]]


@dataclass(frozen=True)
class CountedSky:
    sky: CoredFootprint
    core_counts: Floats

    @classmethod
    def find(
        cls,
        stream: StarStream,
        grid: Grid,
        total: int,
        core_radius_deg: float,
        settings: FootprintSettings,
    ) -> Self:
        pixels = grid.rows * grid.columns
        # About two fine pixels to a star resolve the smallest hole that the stars can reveal.
        factor = int(np.clip(np.sqrt(min(3 * total, _MOST_FINE_PIXELS) / pixels), 1, 16).round())
        fine, core = grid.refined(factor), _core_grid(grid, core_radius_deg)
        fine_counts, core_counts, ebv = _count(stream, grid, fine, core)

        # Stars per covered pixel: holes would drag a plain mean down.
        rough = rough_density(block_sum(fine_counts, factor)) / factor**2
        fine_density = np.repeat(np.repeat(rough.astype(np.float32), factor, 0), factor, 1)
        covered = _footprint(fine, fine_counts, fine_density, settings)
        x, y = np.broadcast_arrays(*core.centres())
        core_density = grid.lookup(rough, x, y, outside=float(np.median(rough)))
        core_density *= (core.pixel_deg / fine.pixel_deg) ** 2
        core_covered = _footprint(core, core_counts, core_density, settings)
        core_covered &= core.radii_deg() < (core.west - 1) * core.pixel_deg

        coverage = block_sum(covered.astype(np.float32), factor) / factor**2
        if not coverage.any():
            raise InputError(
                f"The {total} stars cover no connected patch of sky. Check the catalogue and any "
                "mask."
            )
        sky = CoredFootprint(
            grid=grid,
            counts=block_sum(fine_counts * covered, factor),
            coverage=coverage,
            masked=np.zeros(grid.shape, bool),
            ebv=ebv,
            covered=covered,
            overdensities=(),
            core_grid=core,
            core_coverage=core_covered.astype(np.float32),
        )
        return cls(sky, core_counts)

    def recounted(self, stream: StarStream) -> Self:
        """Count other stars on the same sky."""
        sky = self.sky
        factor = len(sky.covered) // sky.grid.rows
        fine, core, _ = _count(stream, sky.grid, sky.grid.refined(factor), sky.core_grid)
        return type(self)(replace(sky, counts=block_sum(fine * sky.covered, factor)), core)

    @property
    def _seam_deg(self) -> float:
        return self.sky.core_reach_deg - 2 * self.sky.core_grid.pixel_deg

    def radial_sky(self, outer_deg: float) -> RadialSky:
        """Measure the annuli on the core's pixels where it can, and on the map's beyond."""
        sky, seam, radii = self.sky, self._seam_deg, self.sky.grid.radii_deg()
        edges = thin_edges_deg(min(outer_deg, float(radii.max()) + sky.grid.pixel_deg))
        outer = np.histogram(radii, edges, weights=sky.coverage * (radii > seam))[0]
        inner = sky.annulus_areas_deg2(np.minimum(edges, seam))
        return RadialSky(edges, inner + outer * sky.grid.pixel_area_deg2)

    def holds(self, stars: Stars) -> Bools:
        """Say which stars lie on the sky that `radial_sky` measures."""
        sky = self.sky
        x, y = sky.projection.to_plane(stars.ra, stars.dec)
        on_core = sky.core_grid.lookup(sky.core_coverage, x, y) > 0
        return np.where(np.hypot(x, y) < self._seam_deg, on_core, sky.covers(x, y))


def _core_grid(grid: Grid, radius_deg: float) -> Grid:
    radius_deg = min(radius_deg, float(grid.radii_deg().max()) + grid.pixel_deg)
    half = _CORE_PIXELS_A_SIDE // 2
    return Grid(grid.ra, grid.dec, radius_deg / (half - 1), half, half, 2 * half, 2 * half)


def _count(stream: StarStream, grid: Grid, fine: Grid, core: Grid) -> tuple[Floats, Floats, Floats]:
    fine_counts, core_counts = np.zeros(fine.shape, np.float32), np.zeros(core.shape)
    dust, dusty = np.zeros(grid.shape), np.zeros(grid.shape)
    reach = core.west * core.pixel_deg
    for stars in stream():
        x, y = grid.projection.to_plane(stars.ra, stars.dec)
        fine.add(fine_counts, fine.index(x, y))
        near = (np.abs(x) < reach) & (np.abs(y) < reach)
        core.add(core_counts, core.index(x[near], y[near]))
        known = np.isfinite(stars.ebv)
        pixels = grid.index(x[known], y[known])
        grid.add(dust, pixels, stars.ebv[known])
        grid.add(dusty, pixels)
    return fine_counts, core_counts, ratio(dust, dusty)


def _footprint(grid: Grid, counts: Floats, density: Floats, settings: FootprintSettings) -> Bools:
    inside, rim_density = find_cone(counts > 0) or (np.ones(grid.shape, bool), np.inf)
    density = np.minimum(density, rim_density)
    covered = inside & find_footprint((counts > 0) | ~inside, density, settings.hole_stars)
    if settings.mask:
        from skysieve.sky.images import sample_mask  # Spares other runs astropy's import.

        covered &= sample_mask(settings.mask, grid) > 0
    return covered
