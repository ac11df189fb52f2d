"""The contours that lead away from the cluster, which the paper picks out by eye.

A contour 1.5 sigma above the background encloses 7% of an empty field, so nothing here is a
detection. The same walk across the tails' axis shows how far noise alone reaches.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from skysieve.arrays import Bools, Floats
from skysieve.config.catalog import RegionBox
from skysieve.config.zou2009 import ContourSettings
from skysieve.errors import InputError
from skysieve.sky.projection import compass_name, position_angle_deg
from skysieve.sky.regions import Box
from skysieve.tails.field import Field
from skysieve.tails.paper.maps import PaperMap, resampled
from skysieve.tails.paper.outline import Arm, Outline

# The axis is found near the cluster, where tails are nearly straight, in a strip about as wide.
_AXIS_REACH_DEG = 2.0
_AXIS_WIDTH_DEG = 0.2
# The two arms and the two controls each get a quadrant.
_SIDE_HALF_ANGLE_DEG = 45
# Each step must lead more outward than sideways.
_HEADING_HALF_ANGLE_DEG = 45
# Enough to cross another cluster's mask. Beyond a longer hole, a patch could be anything.
_LONGEST_HOLE_DEG = 2.0
# R0 is then at least 8 deg a side, like the paper's 10 by 8.
_REGION_MARGIN_DEG = 1.5
_REGION_LEAST_HALF_DEG = 4.0


@dataclass(frozen=True)
class _Terrain:
    """The pixels that a walk may use, as flat arrays."""

    sky: PaperMap
    open_sky: Bools
    index: np.ndarray
    position: np.ndarray
    """x + iy in the plane."""
    height: Floats


def _direction(position_angle: float) -> complex:
    return complex(np.sin(np.radians(position_angle)), np.cos(np.radians(position_angle)))


def _within(offsets: np.ndarray, heading: complex, half_angle_deg: float) -> Bools:
    inside: Bools = np.abs(np.angle(offsets / heading, deg=True)) <= half_angle_deg
    return inside


def _axis_deg(terrain: _Terrain, inner_deg: float) -> float:
    """Return the position angle of the line through the cluster that meets the most excess."""
    near = np.abs(terrain.position) < inner_deg + _AXIS_REACH_DEG
    angles = range(-90, 90, 2)
    across = (terrain.position[near, np.newaxis] / np.array([*map(_direction, angles)])).imag
    excess = terrain.height[near] @ (np.abs(across) < _AXIS_WIDTH_DEG)
    return float(angles[int(np.argmax(excess))])


def _covered_deg(terrain: _Terrain, start: complex, end: complex) -> float:
    """Return the length of a line that lies on usable sky. Holes are not gaps."""
    points = np.linspace(start, end, 50)
    return abs(end - start) * float(
        terrain.sky.grid.lookup(terrain.open_sky, points.real, points.imag).mean()
    )


def _walk(terrain: _Terrain, angle_deg: float, inner_deg: float, gap_deg: float) -> Arm | None:
    """Step outward from patch to patch, each time to the strongest one within a gap of the tip."""
    grid, heading = terrain.sky.grid, _direction(angle_deg)
    side = _within(terrain.position, heading, _SIDE_HALF_ANGLE_DEG)
    index, position, height = terrain.index[side], terrain.position[side], terrain.height[side]
    pixels = np.zeros(grid.shape, bool)
    pixels.flat[index] = True
    patches = ndimage.label(pixels, np.ones((3, 3)))[0].flat[index]
    strengths = np.bincount(patches, height)
    taken = np.zeros(len(index), bool)
    tip, slack = heading * inner_deg, 1.5 * grid.pixel_deg
    while True:
        steps = np.abs(position - tip)
        ahead = _within(position - tip, tip, _HEADING_HALF_ANGLE_DEG) | (steps <= slack)
        ahead &= ~taken & (np.abs(position) > abs(tip)) & (steps <= gap_deg + _LONGEST_HOLE_DEG)
        # However wide a hole is, the walk may not drift farther sideways than across a gap.
        ahead &= np.abs((position / tip).imag) * abs(tip) <= gap_deg + slack
        rows = np.flatnonzero(ahead)[np.argsort(steps[ahead], kind="stable")]
        nearest = rows[np.unique(patches[rows], return_index=True)[1]]
        reached = [
            patches[row]
            for row in nearest
            if _covered_deg(terrain, tip, position[row]) <= gap_deg + slack
        ]
        if not reached:
            break
        taken |= patches == max(reached, key=strengths.__getitem__)
        tip = position[taken][np.argmax(np.abs(position[taken]))]
    if not taken.any():
        return None
    pixels.flat[index] = taken
    length = grid.projection.distance_deg(*grid.projection.to_sky(tip.real, tip.imag))
    angle = position_angle_deg(tip.real, tip.imag)
    return Arm(compass_name(angle), pixels, float(length), angle)


def _outline(sky: PaperMap, region: Bools, field: Field, settings: ContourSettings) -> Outline:
    inner_deg = max(settings.inner_radius_deg, field.cluster_radius_deg)
    if not sky.background.from_map:
        return Outline(sky, region, settings.level_sigma, inner_deg, (), ())
    # Smoothing spreads another cluster's light beyond its mask.
    spread = round(2 * sky.smoothing_arcmin / 60 / sky.grid.pixel_deg)
    masked = ndimage.maximum_filter(resampled(field.masked, field.grid, sky.grid), 2 * spread + 1)
    open_sky = np.isfinite(sky.probability) & ~masked
    x, y = sky.grid.centres()
    position, height = x + 1j * y, sky.significance
    above = open_sky & region & (height >= settings.level_sigma) & (np.abs(position) > inner_deg)
    terrain = _Terrain(sky, open_sky, np.flatnonzero(above), position[above], height[above])
    axis = _axis_deg(terrain, inner_deg)
    first, second, *controls = (
        _walk(terrain, axis + turn, inner_deg, settings.max_gap_deg) for turn in (0, 180, 90, 270)
    )
    found = filter(None, (first, second))
    arms = tuple(sorted(found, key=lambda arm: -_direction(arm.position_angle_deg).imag))
    lengths = tuple(arm.length_deg if arm else 0.0 for arm in controls)
    return Outline(sky, region, settings.level_sigma, inner_deg, arms, lengths)


def _around(outline: Outline) -> Bools:
    """Return a rectangle that holds the arms, with enough sky to measure a background."""
    x, y = np.broadcast_arrays(*outline.sky.grid.centres())
    region = np.ones(x.shape, bool)
    least = _REGION_LEAST_HALF_DEG - _REGION_MARGIN_DEG
    for axis in (x, y):
        reach = np.concatenate([axis[outline.arm_pixels], [-least, least]])
        region &= axis >= reach.min() - _REGION_MARGIN_DEG
        region &= axis <= reach.max() + _REGION_MARGIN_DEG
    return region


def _inside(box: RegionBox, sky: PaperMap) -> Bools:
    region = Box.from_edges(box.ra, box.dec)
    if not region.contains(np.array(sky.grid.ra), np.array(sky.grid.dec)):
        raise InputError("tails.paper.contours.region does not hold the cluster. Move or widen it.")
    return region.contains(*sky.grid.projection.to_sky(*sky.grid.centres()))


def outline_tails(sky: PaperMap, field: Field, settings: ContourSettings) -> Outline:
    """Find R0 on the whole field's map, then follow the contours against R0's own background."""
    if settings.region:
        region = _inside(settings.region, sky)
    else:
        region = _around(_outline(sky, np.ones(sky.grid.shape, bool), field, settings))
    return _outline(sky.against(region), region, field, settings)
