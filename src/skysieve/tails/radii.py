"""The radii that separate a cluster's candidates from the field, from its radial profile."""

from dataclasses import dataclass

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.config.tails import SampleSettings
from skysieve.errors import InputError
from skysieve.sky.grid import Grid
from skysieve.sky.smoothing import ratio
from skysieve.tails.overdensities import fading_radius_deg

# Zou et al. (2009) take their field stars beyond 1 deg.
_USUAL_FIELD_RADIUS_DEG = 1.0
# Strict, since the best of 60 circles is taken.
_LEAST_CLUSTER_SIGMA = 5
# Fewer would leave the field's density uncertain by more than 14%.
_LEAST_FIELD_STARS = 50
# The nearest ones fix the density to 0.7%, and farther ones would only add the sky's gradients.
_DENSITY_STARS = 20_000


@dataclass(frozen=True)
class Radii:
    candidate_radius_deg: float
    field_radius_deg: float
    cluster_radius_deg: float
    field_density_deg2: float
    notes: tuple[str, ...]


def derive_radii(
    grid: Grid,
    counts: Floats,
    coverage: Floats,
    core: Grid,
    core_counts: Floats,
    core_covered: Bools,
    settings: SampleSettings,
) -> Radii:
    notes = []
    distance = grid.radii_deg()
    field_radius = settings.field_radius_deg
    if field_radius is None:
        # In a small field, the outer 40% of the covered sky has to stand in for the field.
        outer = np.quantile(distance, 0.6, weights=coverage, method="inverted_cdf")
        field_radius = round(min(_USUAL_FIELD_RADIUS_DEG, float(outer)), 3)
        notes.append(f"Field stars are taken beyond {field_radius:g} deg.")
    beyond = (distance > field_radius) & (coverage > 0)
    if counts[beyond].sum() < _LEAST_FIELD_STARS:
        raise InputError(
            f"Only {counts[beyond].sum():.0f} stars lie beyond {field_radius:g} deg from the "
            "cluster, too few to describe the field. Use a wider catalogue"
            + (", or lower tails.sample.field_radius_deg." if settings.field_radius_deg else ".")
        )
    density = _field_density(grid, counts, coverage, beyond)

    radius = core.radii_deg()[core_covered]
    edges = np.concatenate([[0], np.geomspace(0.01, min(field_radius, radius.max(initial=1)), 60)])
    seen = np.histogram(radius, edges, weights=core_counts[core_covered])[0]
    due = np.histogram(radius, edges)[0] * core.pixel_area_deg2 * density
    within, due_within = np.cumsum(seen), np.cumsum(due)
    excess = within - due_within
    # The 5% is the field's own unevenness, which a wide circle would mistake for a cluster.
    strength = ratio(excess, np.sqrt(due_within + 1 + (0.05 * due_within) ** 2), 0)
    if strength.max() < _LEAST_CLUSTER_SIGMA:
        raise InputError(
            f"No cluster stands out at RA {grid.ra:.3f}, Dec {grid.dec:.3f}: the excess over the "
            f"field beyond {field_radius:g} deg is {max(strength.max(), 0):.1f} sigma at most. "
            "Check tails.cluster, and that the catalogue covers both the cluster and sky around it."
        )

    candidate_radius = settings.candidate_radius_deg
    if candidate_radius is None:
        # A little beyond the circle with the clearest excess, which keeps most of the members.
        clearest = float(edges[np.argmax(ratio(excess, np.sqrt(within), 0)) + 1])
        candidate_radius = round(min(1.2 * clearest, 0.8 * field_radius), 3)
        notes.append(f"Cluster candidates are taken within {candidate_radius:g} deg.")
    elif candidate_radius >= field_radius:
        raise InputError(
            f"tails.sample.candidate_radius_deg ({candidate_radius:g}) must be less than the "
            f"field radius ({field_radius:g} deg)."
        )
    wide = np.arange(0, len(seen), 2)
    fading = fading_radius_deg(edges[::2], np.add.reduceat(seen, wide), np.add.reduceat(due, wide))
    # Strong tails keep the profile from fading, so the bound core's size sets a limit.
    core_size = float(edges[np.argmax(strength) + 1])
    cluster_radius = round(min(fading, max(3 * core_size, 0.1), field_radius), 3)
    notes.append(f"The cluster fades into the field at {cluster_radius:g} deg.")
    return Radii(candidate_radius, field_radius, cluster_radius, density, tuple(notes))


def _field_density(grid: Grid, counts: Floats, coverage: Floats, beyond: Bools) -> float:
    """Return the stars per square degree that the field has at the cluster."""
    x, y = (np.broadcast_to(axis, grid.shape)[beyond] for axis in grid.centres())
    order = np.argsort(np.hypot(x, y), kind="stable")
    stars, area = counts[beyond][order], coverage[beyond][order]
    nearest = slice(int(np.searchsorted(np.cumsum(stars), _DENSITY_STARS)) + 1)
    stars, area = stars[nearest], area[nearest]
    due = np.median(stars / area) * area + 1
    # Other clusters are not masked yet, and no field pixel is this full.
    ordinary = stars < 1.3 * due + 6 * np.sqrt(due)
    return float(stars[ordinary].sum() / area[ordinary].sum() / grid.pixel_area_deg2)
