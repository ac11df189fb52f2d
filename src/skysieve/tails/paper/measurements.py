"""Surface density along the arms, its peaks (the paper's section 5.1), and their summary."""

from typing import Any

import numpy as np
from astropy.table import Table
from scipy import ndimage

from skysieve.arrays import Floats
from skysieve.tails.paper.maps import PaperMap
from skysieve.tails.paper.outline import CLUSTER, Outline

CAUTION = (
    "These are the extents of a contour, not detections: a contour this low also encloses noise. "
    "summary.json lists the tails that pass a calibrated test."
)


def field_density_deg2(outline: Outline) -> float:
    """Return the surface density that field stars alone give in R0."""
    sky = outline.sky
    if not sky.background.from_map:  # Smoothing spreads the cluster over so small a field.
        return sky.outer_density_deg2
    pixels = sky.is_background & outline.region & ~outline.arm_pixels
    return float(np.median(sky.surface_density_deg2[pixels if pixels.any() else sky.is_background]))


def cleaned_density_deg2(outline: Outline) -> Floats:
    """Return the surface density of the cluster and its arms, and 0 on the other covered sky."""
    return outline.sky.surface_density_deg2 * outline.kept


def radial_profiles(outline: Outline, step_deg: float) -> Table:
    """Average the surface density inside the contour, in rings, on each arm's side or all round."""
    grid, density = outline.sky.grid, outline.sky.surface_density_deg2
    x, y = grid.centres()
    rings = (grid.radii_deg() / step_deg).astype(int)
    cluster = outline.kept & ~outline.arm_pixels
    sides = {}
    for arm in outline.arms:
        angle = np.radians(arm.position_angle_deg)
        sides[arm.name] = arm.pixels | (cluster & (x * np.sin(angle) + y * np.cos(angle) > 0))
    rows = []
    for name, pixels in (sides or {CLUSTER: cluster}).items():
        counts, totals = np.bincount(rings[pixels]), np.bincount(rings[pixels], density[pixels])
        rows += [
            (name, (ring + 0.5) * step_deg, totals[ring] / counts[ring])
            for ring in np.flatnonzero(counts)
        ]
    return Table(
        rows=rows or None,
        names=("tail", "radius", "surface_density"),
        dtype=(str, float, float),
        units={"radius": "deg", "surface_density": "deg-2"},
        meta={"field_surface_density": field_density_deg2(outline), "step_deg": step_deg},
    )


def clumps(outline: Outline) -> Table:
    """List the local maxima of the map inside the arms."""
    sky = outline.sky
    height = np.nan_to_num(sky.significance, nan=-np.inf)
    window = 2 * max(round(1.5 * sky.smoothing_arcmin / 60 / sky.grid.pixel_deg), 1) + 1
    is_peak = height == ndimage.maximum_filter(height, window)
    x, y = np.broadcast_arrays(*sky.grid.centres())
    rows = []
    for arm in outline.arms:
        peaks = is_peak & arm.pixels
        ra, dec = sky.grid.projection.to_sky(x[peaks], y[peaks])
        radius = sky.grid.projection.distance_deg(ra, dec)
        columns = radius, ra, dec, height[peaks], sky.surface_density_deg2[peaks]
        rows += [(arm.name, *values) for values in sorted(zip(*columns, strict=True))]
    return Table(
        rows=rows or None,
        names=("tail", "radius", "ra", "dec", "height_sigma", "surface_density"),
        dtype=(str, float, float, float, float, float),
        units={"radius": "deg", "ra": "deg", "dec": "deg", "surface_density": "deg-2"},
        meta={"caution": "Local maxima, not detections: a smooth tail shows such peaks by chance."},
    )


def summarise(sky: PaperMap, outline: Outline) -> dict[str, Any]:
    """`sky` is the map against the whole field's background."""
    x, y = (axis[outline.region] for axis in np.broadcast_arrays(*sky.grid.centres()))
    ra, dec = sky.grid.projection.to_sky(x, y)
    east = (ra - sky.grid.ra + 180) % 360 - 180
    return {
        "caution": CAUTION,
        "smoothing_arcmin": sky.smoothing_arcmin,
        "background": sky.background,
        "region": {
            "ra": (sky.grid.ra + np.array([east.min(), east.max()])) % 360,
            "dec": [dec.min(), dec.max()],
        },
        **outline.describe(),
        "field_surface_density_deg2": field_density_deg2(outline),
    }
