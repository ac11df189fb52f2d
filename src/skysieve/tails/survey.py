"""Surveying the field: from a stream of stars to the footprint, the radii and the masks."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.catalog.stars import Stars
from skysieve.config.tails import Cluster, FootprintSettings, SampleSettings, TailsSettings
from skysieve.errors import InputError
from skysieve.sky.cone import find_cone
from skysieve.sky.footprint import find_footprint, rough_density
from skysieve.sky.grid import Grid, block_sum
from skysieve.sky.projection import Projection
from skysieve.sky.smoothing import local_plane, ratio
from skysieve.tails.field import Field
from skysieve.tails.overdensities import find_overdensities
from skysieve.tails.radii import derive_radii
from skysieve.tails.sample import Sample, draw_sample

logger = logging.getLogger(__name__)

# 3 arcmin: finer than the narrowest tail that is sought, and half a bin of Zou et al. (2009).
PIXEL_DEG = 0.05
# Four million pixels, which bounds the memory that each map takes.
MAX_MAP_AREA_DEG2 = 10_000
# The projection keeps areas but not shapes: here it stretches them by 1.6 to 1.
MAX_DISTANCE_DEG = 75
# Bounds the memory and time that the search for holes takes.
_MOST_FINE_PIXELS = 4_000_000
# Pixels of 12 arcsec out to 1 deg, which resolve a cluster's core.
_CORE_PIXELS_A_SIDE = 600

StarStream = Callable[[], Iterable[Stars]]


def survey_target(stream: StarStream, settings: TailsSettings, seed: int) -> tuple[Field, Sample]:
    """Describe the field around the cluster, and draw the stars that the methods learn from."""
    assert settings.cluster is not None
    field = survey_field(stream, settings.cluster, settings.sample, settings.footprint)
    return field, draw_sample(stream(), field, seed)


def survey_field(
    stream: StarStream,
    cluster: Cluster,
    sample: SampleSettings | None = None,
    footprint: FootprintSettings | None = None,
) -> Field:
    """Describe the field around `cluster`. `stream()` yields all the stars, and is called twice."""
    sample, footprint = sample or SampleSettings(), footprint or FootprintSettings()
    grid, total = _map_grid(stream, Projection(cluster.ra % 360, cluster.dec))
    pixels = grid.rows * grid.columns
    # About two fine pixels to a star resolve the smallest hole that the stars can reveal.
    factor = int(np.clip(np.sqrt(min(3 * total, _MOST_FINE_PIXELS) / pixels), 1, 16).round())
    fine = grid.refined(factor)
    core = _core_grid(grid, max(1, sample.field_radius_deg or 0, sample.candidate_radius_deg or 0))
    fine_counts, core_counts, ebv = _count(stream, grid, fine, core)

    # Stars per covered pixel: holes would drag a plain mean down.
    rough = rough_density(block_sum(fine_counts, factor)) / factor**2
    fine_density = np.repeat(np.repeat(rough.astype(np.float32), factor, 0), factor, 1)
    covered = _footprint(fine, fine_counts, fine_density, footprint)
    x, y = np.broadcast_arrays(*core.centres())
    core_density = grid.lookup(rough, x, y, outside=float(np.median(rough)))
    core_density *= (core.pixel_deg / fine.pixel_deg) ** 2
    core_covered = _footprint(core, core_counts, core_density, footprint)
    core_covered &= core.radii_deg() < (core.west - 1) * core.pixel_deg

    counts = block_sum(fine_counts * covered, factor)
    coverage = block_sum(covered.astype(np.float32), factor) / factor**2
    if not coverage.any():
        raise InputError(
            f"The {total} stars cover no connected patch of sky. Check the catalogue and any mask."
        )
    radii = derive_radii(grid, counts, coverage, core, core_counts, core_covered, sample)
    field = Field(
        grid=grid,
        counts=counts,
        coverage=coverage,
        masked=np.zeros(grid.shape, bool),
        ebv=ebv,
        covered=covered,
        core_grid=core,
        core_coverage=core_covered.astype(np.float32),
        overdensities=(),
        **vars(radii),
    )
    field = _with_overdensities_masked(field, footprint)
    for note in field.notes:
        logger.info(note)
    return field


def _map_grid(stream: StarStream, projection: Projection) -> tuple[Grid, int]:
    corners, total, nearest = [], 0, np.inf
    for stars in filter(len, stream()):
        x, y = projection.to_plane(stars.ra, stars.dec)
        squared = x * x + y * y
        if squared.max() > np.degrees(2 * np.sin(np.radians(MAX_DISTANCE_DEG / 2))) ** 2:
            far = np.argmax(squared)
            raise InputError(
                f"The star at RA {stars.ra[far]:.3f}, Dec {stars.dec[far]:.3f} is more than "
                f"{MAX_DISTANCE_DEG} deg from the cluster at RA {projection.ra:.3f}, Dec "
                f"{projection.dec:.3f}. Check tails.cluster, or pick an area with tails.regions."
            )
        corners += [(x.min(), y.min()), (x.max(), y.max())]
        total += len(stars)
        nearest = min(nearest, float(np.sqrt(squared.min())))
    # A crowded centre may be empty of stars, but not this far out.
    if nearest > 0.5:
        raise InputError(
            f"The cluster at RA {projection.ra:.3f}, Dec {projection.dec:.3f} is outside the "
            f"catalogue: the nearest star is {nearest:.1f} deg away. Check tails.cluster (degrees)."
        )
    x, y = np.transpose([*corners, (0, 0)])
    area = np.ptp(x) * np.ptp(y)
    if area > MAX_MAP_AREA_DEG2:
        raise InputError(
            f"The map would span {area:,.0f} square degrees, and the limit is "
            f"{MAX_MAP_AREA_DEG2:,}. Pick a smaller area with tails.regions."
        )
    return Grid.covering(projection, PIXEL_DEG, x, y, multiple=2), total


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


def _with_overdensities_masked(field: Field, settings: FootprintSettings) -> Field:
    outside = field.grid.radii_deg() > field.cluster_radius_deg
    for _ in range(2):  # The second pass has a background free of what the first one found.
        exposure = field.usable * outside
        if not exposure.any():
            return field
        # A window of 1.5 deg follows the field's gradients, and is far wider than a cluster.
        density = local_plane(field.counts * (exposure > 0), exposure, 1.5 / field.grid.pixel_deg)
        found, masked = find_overdensities(
            field.grid,
            field.counts,
            density * field.coverage,
            1.5 * field.cluster_radius_deg,
            settings.overdensity_sigma,
        )
        field = replace(field, overdensities=found, masked=masked)
        if not found:
            break
    notes = [
        f"Masked a compact overdensity of {each.excess_stars:,.0f} stars at RA {each.ra:.2f}, "
        f"Dec {each.dec:+.2f}, out to {each.radius_deg:.2f} deg."
        for each in field.overdensities
    ]
    return replace(field, notes=(*field.notes, *notes))
