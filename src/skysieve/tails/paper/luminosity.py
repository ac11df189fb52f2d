"""Magnitudes of the probable members of the cluster and each arm (the paper's section 5.2)."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from astropy.table import Table

from skysieve.arrays import Floats
from skysieve.catalog.stars import numbers_in, read_region_batches
from skysieve.config.zou2009 import LuminositySettings
from skysieve.storage import PathLike
from skysieve.tails.field import Field
from skysieve.tails.paper.maps import resampled
from skysieve.tails.paper.outline import BOTH_TAILS, CLUSTER, FIELD, Outline

# Zou et al. match the luminosity functions in this range.
_PAPER_MATCH_MAG = (19.0, 20.0)
# Fewer would leave a scale uncertain by more than a third.
_LEAST_MATCH_STARS = 10
# Long enough to hold that many members, with a few steps to an arm.
_DISTANCE_STEP_DEG = 1.0


@dataclass(frozen=True)
class Group:
    """The probable members in one part of the sky."""

    mags: Floats
    radii_deg: Floats
    area_deg2: float


def probable_members(files: Iterable[PathLike], min_probability: float, outline: Outline) -> Floats:
    """Read the plane x, y and the magnitude of the probable members in R0, shaped (3, stars)."""
    grid, parts = outline.sky.grid, [np.empty((3, 0))]
    names = ["probability", "ra", "dec", "cut_mag"]
    for path in files:
        for batch in read_region_batches(path, names):
            probability, *columns = (numbers_in(batch, name) for name in names)
            rows = np.flatnonzero(probability > min_probability)
            ra, dec, mag = (column[rows] for column in columns)
            x, y = grid.projection.to_plane(ra, dec)
            parts.append(np.stack([x, y, mag])[:, grid.lookup(outline.region, x, y)])
    return np.concatenate(parts, axis=1)


def group_members(
    members: Floats, outline: Outline, field: Field, cluster_radius_arcmin: float
) -> dict[str, Group]:
    """Sort members into the cluster, each arm, both arms, and the rest of R0."""
    x, y, mags = members
    sky, radii, radius_deg = outline.sky, np.hypot(x, y), cluster_radius_arcmin / 60
    cluster_area = field.annulus_areas_deg2(np.array([0, radius_deg]))[0]
    groups = {CLUSTER: Group(mags[radii < radius_deg], radii[radii < radius_deg], cluster_area)}
    places = {arm.name: arm.pixels for arm in outline.arms}
    if len(places) > 1:
        places[BOTH_TAILS] = outline.arm_pixels
    places[FIELD] = outline.region & sky.is_background & ~outline.arm_pixels
    areas = resampled(field.coverage, field.grid, sky.grid) * sky.grid.pixel_area_deg2
    for name, pixels in places.items():
        rows = sky.grid.lookup(pixels, x, y)
        groups[name] = Group(mags[rows], radii[rows], float(areas[pixels].sum()))
    return groups


def _count(mags: Floats, ends: tuple[float, float]) -> int:
    return int(np.sum((mags >= ends[0]) & (mags <= ends[1])))


def _match_range(cluster_mags: Floats) -> tuple[float, float]:
    if len(cluster_mags) == 0 or _count(cluster_mags, _PAPER_MATCH_MAG) >= _LEAST_MATCH_STARS:
        return _PAPER_MATCH_MAG
    middle = round(float(np.percentile(cluster_mags, 20)), 1)
    return middle - 0.5, middle + 0.5


def luminosity_functions(groups: dict[str, Group], settings: LuminositySettings) -> Table:
    """Count each group by magnitude. `scale` matches it to the cluster, or is NaN if it cannot."""
    match = settings.match_mag or _match_range(groups[CLUSTER].mags)
    steps = np.concatenate([group.mags for group in groups.values()]) / settings.bin_mag
    first, last = (np.floor(steps.min()), np.ceil(steps.max())) if len(steps) else (0, 0)
    edges = np.arange(first, last + 1) * settings.bin_mag
    field = groups[FIELD]
    field_deg2 = np.histogram(field.mags, edges)[0] / (field.area_deg2 or np.nan)
    rows = []
    for name, group in groups.items():
        if name != FIELD:
            scale = _count(groups[CLUSTER].mags, match) / (_count(group.mags, match) or np.nan)
            counts = np.histogram(group.mags, edges)[0]
            columns = edges[:-1] + settings.bin_mag / 2, counts, field_deg2 * group.area_deg2
            rows += [(name, *values, scale) for values in zip(*columns, strict=True)]
    return Table(
        rows=rows or None,
        names=("region", "magnitude", "stars", "expected_field_stars", "scale"),
        dtype=(str, float, int, float, float),
        units={"magnitude": "mag"},
        meta={**settings.model_dump(mode="json"), "match_mag": list(match)},
    )


def magnitude_differences(groups: dict[str, Group], outline: Outline) -> Table:
    """Subtract the southern arm's mean magnitude from the northern's, at equal distances."""
    rows = []
    if len(outline.arms) == 2:
        reach = min(arm.length_deg for arm in outline.arms)
        for start in np.arange(outline.inner_radius_deg, reach, _DISTANCE_STEP_DEG):
            end = min(start + _DISTANCE_STEP_DEG, reach)
            north, south = (
                group.mags[(group.radii_deg >= start) & (group.radii_deg < end)]
                for group in (groups[arm.name] for arm in outline.arms)
            )
            if min(len(north), len(south)) >= _LEAST_MATCH_STARS:
                error = np.sqrt(sum(mags.var(ddof=1) / len(mags) for mags in (north, south)))
                rows.append((start, end, north.mean() - south.mean(), error))
    return Table(
        rows=rows or None,
        names=("inner_radius", "outer_radius", "difference", "difference_error"),
        dtype=(float,) * 4,
        units=("deg", "deg", "mag", "mag"),
        meta={"difference": " minus ".join(arm.name for arm in outline.arms)},
    )
