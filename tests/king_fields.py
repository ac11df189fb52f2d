"""Small fields with a known King cluster, made without the rest of the workflow."""

import numpy as np

from skysieve.catalog.stars import Stars
from skysieve.simulate.stars.clusters import PAL5_CLUSTER, TAILS
from skysieve.sky.grid import Grid
from skysieve.tails.field import Field

CORE_GRID = Grid(229.022, -0.112, 1 / 200, 200, 200, 400, 400)
# What is left of the field among the likely members of Pal 5.
FIELD_PER_DEG2 = 1800


def make_field(covered=None, cluster_radius_deg=0.17):
    """`covered(x, y)` takes offsets in arcminutes."""
    x, y = np.broadcast_arrays(*CORE_GRID.centres())
    coverage = (np.hypot(x, y) < 0.99) & (covered(60 * x, 60 * y) if covered else True)
    grid = CORE_GRID.coarsened(10)
    ones = np.ones(grid.shape)
    return Field(
        grid=grid,
        counts=ones,
        coverage=ones,
        masked=ones == 0,
        ebv=ones,
        covered=ones == 1,
        core_grid=CORE_GRID,
        core_coverage=coverage.astype(float),
        overdensities=(),
        candidate_radius_deg=0.13,
        field_radius_deg=1.0,
        cluster_radius_deg=cluster_radius_deg,
        field_density_deg2=FIELD_PER_DEG2,
    )


def make_stars(seed, cluster=PAL5_CLUSTER, tails=1.0, centre_arcmin=(0, 0), found=None):
    """`found(radius_arcmin, mag)` is the chance that a star is catalogued."""
    rng = np.random.default_rng(seed)
    parts = [cluster.offsets_deg(rng.poisson(cluster.stars), rng)]
    parts += [tail.offsets_deg(rng.poisson(tails * tail.stars), rng)[:2] for tail in TAILS]
    x, y = np.concatenate(parts, axis=1) + np.reshape(centre_arcmin, (2, 1)) / 60
    x, y = np.c_[[x, y], rng.uniform(-1, 1, (2, rng.poisson(4 * FIELD_PER_DEG2)))]
    mag = 22 - rng.exponential(1.0, len(x))
    stars = Stars(("r",), *CORE_GRID.projection.to_sky(x, y), mag[:, None], mag, 0 * mag)
    return stars[rng.random(len(x)) < found(60 * np.hypot(x, y), mag)] if found else stars
