"""Surveying the field: from a stream of stars to the footprint, the radii and the masks."""

import logging
from dataclasses import replace
from functools import partial

import numpy as np

from skysieve.config.tails import Cluster, FootprintSettings, SampleSettings, TailsSettings
from skysieve.errors import InputError
from skysieve.sky.grid import Grid
from skysieve.sky.projection import Projection
from skysieve.sky.smoothing import local_plane
from skysieve.tails.astrometry.detection import (
    FARTHEST_DEG,
    find_moving_cluster,
    follows_guide,
    gather_moving,
)
from skysieve.tails.astrometry.model import MovingCluster
from skysieve.tails.counting import CountedSky, StarStream
from skysieve.tails.field import Field
from skysieve.tails.overdensities import find_overdensities
from skysieve.tails.radii import NoClusterError, radii_from_counts, radii_from_motion
from skysieve.tails.sample import Sample, draw_sample

logger = logging.getLogger(__name__)

# 3 arcmin: finer than the narrowest tail that is sought, and half a bin of Zou et al. (2009).
PIXEL_DEG = 0.05
# Four million pixels, which bounds the memory that each map takes.
MAX_MAP_AREA_DEG2 = 10_000
# The projection keeps areas but not shapes: here it stretches them by 1.6 to 1.
MAX_DISTANCE_DEG = 75
# Where fewer of the stars have motions, the others would be picked for training by guesswork.
_LEAST_MOVING_SHARE = 0.5
# In cluster radii: the core grid shows where a cluster ends, and some sky beyond.
_CORE_REACH = 1.5


def survey_target(stream: StarStream, settings: TailsSettings, seed: int) -> tuple[Field, Sample]:
    """Describe the field around the cluster, and draw the stars that the methods learn from."""
    assert settings.cluster is not None
    field = survey_field(
        stream, settings.cluster, settings.sample, settings.footprint, settings.astrometry, seed
    )
    return field, draw_sample(stream(), field, seed)


def survey_field(
    stream: StarStream,
    cluster: Cluster,
    sample: SampleSettings | None = None,
    footprint: FootprintSettings | None = None,
    astrometry: bool = True,
    seed: int = 0,
) -> Field:
    """Describe the field around `cluster`. Each call of `stream()` yields all the stars."""
    sample, footprint = sample or SampleSettings(), footprint or FootprintSettings()
    centre = Projection(cluster.ra % 360, cluster.dec)
    grid, total = map_grid(stream, centre)
    cover = partial(CountedSky.find, stream, grid, total, settings=footprint)
    core_radius = max(1, sample.field_radius_deg or 0, sample.candidate_radius_deg or 0)
    coverage = cover(core_radius)

    found, radii, notes = None, None, []
    if moving := gather_moving(stream(), centre, seed) if astrometry else None:
        moving = replace(moving, stars=moving.stars[coverage.holds(moving.stars)])
        sky = coverage.radial_sky(FARTHEST_DEG)
        if found := find_moving_cluster(moving, sky, cluster, seed):
            radii = radii_from_motion(
                found.cluster.density.total, found.sky, sky, moving.share, sample
            )
        elif moving.decisive:
            raise InputError(
                f"No cluster stands out at RA {centre.ra:.3f}, Dec {centre.dec:.3f}: no stars that "
                "move together gather there. Check tails.cluster. For a cluster of very few "
                "stars, give its pmra and pmdec there. To go by the counts alone, set "
                "tails.astrometry to false."
            )
        notes = _motion_notes(found.cluster if found else None, cluster)
    picked_by_motion = True
    if not (radii and moving and moving.share >= _LEAST_MOVING_SHARE):
        try:
            radii = radii_from_counts(stream, coverage, cover, sample)
            picked_by_motion = False
        except NoClusterError:
            if radii is None:
                raise
    assert radii is not None

    wanted = max(radii.field_radius_deg, _CORE_REACH * radii.cluster_radius_deg)
    if wanted > core_radius:
        coverage = cover(wanted)
    field = Field(
        **vars(coverage.sky),
        **vars(replace(radii, notes=(*notes, *radii.notes))),
        moving=found.cluster if found else None,
        picked_by_motion=picked_by_motion,
    )
    field = with_overdensities_masked(field, footprint)
    for note in field.notes:
        logger.info(note)
    return field


def _motion_notes(found: MovingCluster | None, guide: Cluster) -> list[str]:
    if found is None:
        return ["No stars that move together gather at the cluster, so motions are not used."]
    known = guide.pmra is not None and guide.pmdec is not None
    if not known or follows_guide(found.motion.mean, found.mean_errors, guide):
        return []
    return [
        f"The stars here move at ({found.motion.mean[0]:.2f}, {found.motion.mean[1]:.2f}) mas/yr, "
        f"and not at the ({guide.pmra:g}, {guide.pmdec:g}) of tails.cluster. Check that this is "
        "the right cluster."
    ]


def map_grid(
    stream: StarStream, projection: Projection, on_cluster: bool = True
) -> tuple[Grid, int]:
    centre = "cluster" if on_cluster else "middle"
    advice = "Check tails.cluster, or pick" if on_cluster else "Pick"
    corners, total, nearest = [], 0, np.inf
    for stars in filter(len, stream()):
        x, y = projection.to_plane(stars.ra, stars.dec)
        squared = x * x + y * y
        if squared.max() > np.degrees(2 * np.sin(np.radians(MAX_DISTANCE_DEG / 2))) ** 2:
            far = np.argmax(squared)
            raise InputError(
                f"The star at RA {stars.ra[far]:.3f}, Dec {stars.dec[far]:.3f} is more than "
                f"{MAX_DISTANCE_DEG} deg from the {centre} at RA {projection.ra:.3f}, Dec "
                f"{projection.dec:.3f}. {advice} an "
                "area with tails.regions."
            )
        corners += [(x.min(), y.min()), (x.max(), y.max())]
        total += len(stars)
        nearest = min(nearest, float(np.sqrt(squared.min())))
    # A crowded centre may be empty of stars, but not this far out.
    if nearest > 0.5 and on_cluster:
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


def with_overdensities_masked(field: Field, settings: FootprintSettings) -> Field:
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
