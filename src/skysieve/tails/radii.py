"""The radii that separate a cluster's candidates from the field, from its radial profile."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.catalog.stars import Stars
from skysieve.config.tails import SampleSettings
from skysieve.errors import InputError
from skysieve.sky.grid import Grid
from skysieve.sky.smoothing import ratio
from skysieve.tails.counting import CountedSky, StarStream
from skysieve.tails.density import MemberDensity, RadialSky
from skysieve.tails.overdensities import fading_radius_deg

# Zou et al. (2009) take their field stars beyond 1 deg.
_USUAL_FIELD_RADIUS_DEG = 1.0
# Strict, since the best of 60 circles is taken.
_LEAST_CLUSTER_SIGMA = 5
# Fewer would leave the field's density uncertain by more than 14%.
_LEAST_FIELD_STARS = 50
# The nearest ones fix the density to 0.7%, and farther ones would only add the sky's gradients.
_DENSITY_STARS = 20_000
# The field starts this many cluster radii out, where the catalogue is wide enough.
_CLEAR_RADII = 1.7
# A nearby cluster is lost among faint stars, and stands out among these shares of the brightest.
_BRIGHT_SHARES = (1 / 4, 1 / 16)
# Field stars that motion has picked are taken inside the cluster too, until there are this many.
_ENOUGH_FIELD_STARS = 3000


class NoClusterError(InputError):
    """The plain counts cannot separate a cluster from its field."""


@dataclass(frozen=True)
class Radii:
    candidate_radius_deg: float
    field_radius_deg: float
    cluster_radius_deg: float
    field_density_deg2: float
    notes: tuple[str, ...]


def radii_from_motion(
    density: MemberDensity,
    fitted: RadialSky,
    whole: RadialSky,
    moving_share: float,
    settings: SampleSettings,
) -> Radii:
    """`density` was fitted on the sky `fitted`, to the `moving_share` of stars with motions."""
    half, most, nearly_all = (density.radius_holding(share, fitted) for share in (0.5, 0.9, 0.98))
    # Strong tails would draw the last few per cent far out.
    cluster_radius = round(min(nearly_all, 6 * half), 4)
    field_density = density.field / moving_share
    beyond = field_density * np.cumsum(whole.areas_deg2[::-1])[::-1]
    farthest = whole.edges_deg[:-1][beyond > _ENOUGH_FIELD_STARS].max(initial=half)
    clear = max(_USUAL_FIELD_RADIUS_DEG, _CLEAR_RADII * cluster_radius)
    field_radius = settings.field_radius_deg or round(float(min(clear, farthest)), 4)
    candidate_radius = settings.candidate_radius_deg or round(min(most, cluster_radius), 4)
    notes = (
        f"The methods learn from the stars that move with the cluster within {candidate_radius:g} "
        f"deg, and from those that do not, beyond {field_radius:g} deg.",
        f"The cluster fades into the field at {cluster_radius:g} deg.",
    )
    return Radii(candidate_radius, field_radius, cluster_radius, field_density, notes)


def radii_from_counts(
    stream: StarStream,
    coverage: CountedSky,
    cover: Callable[[float], CountedSky],
    settings: SampleSettings,
) -> Radii:
    """`cover` counts the stars again, with a core grid of the given radius."""
    sky = coverage.sky
    # In a small field, the outer 40% of the covered sky has to stand in for the field.
    outer = float(
        np.quantile(sky.grid.radii_deg(), 0.6, weights=sky.coverage, method="inverted_cdf")
    )
    field_radius = settings.field_radius_deg or round(min(_USUAL_FIELD_RADIUS_DEG, outer), 3)
    while True:
        radii = _radii_of_any_stars(stream, coverage, field_radius, settings)
        wider = round(min(_CLEAR_RADII * radii.cluster_radius_deg, outer), 3)
        if settings.field_radius_deg or wider < 1.1 * field_radius:
            return radii
        field_radius, coverage = wider, cover(wider)


def _radii_of_any_stars(
    stream: StarStream, coverage: CountedSky, field_radius: float, settings: SampleSettings
) -> Radii:
    """Use all of the stars, or if they show no cluster, the brighter ones."""
    try:
        return _radii(coverage, field_radius, settings)
    except NoClusterError as error:
        refusal = error
    edges, sky = np.arange(-5, 35, 0.1), coverage.sky
    brighter = np.cumsum(sum(np.histogram(stars.cut_mag, edges)[0] for stars in stream()))
    for limit in edges[1:][np.searchsorted(brighter, brighter[-1] * np.array(_BRIGHT_SHARES))]:
        bright = coverage.recounted(partial(_brighter_than, limit, stream))
        try:
            radii = _radii(bright, field_radius, settings, sparse=True)
        except NoClusterError:
            continue
        beyond = (sky.grid.radii_deg() > field_radius) & (sky.coverage > 0)
        density = _field_density(sky.grid, sky.counts, sky.coverage, beyond)
        note = f"The cluster stands out only among stars brighter than {limit:.1f}."
        return replace(radii, field_density_deg2=density, notes=(*radii.notes, note))
    raise refusal


def _brighter_than(limit_mag: float, stream: StarStream) -> Iterator[Stars]:
    return (stars[stars.cut_mag < limit_mag] for stars in stream())


def _radii(
    counted: CountedSky, field_radius: float, settings: SampleSettings, sparse: bool = False
) -> Radii:
    sky, core_counts = counted.sky, counted.core_counts
    grid, counts, coverage = sky.grid, sky.counts, sky.coverage
    core, core_covered, distance = sky.core_grid, sky.core_coverage > 0, grid.radii_deg()
    notes = []
    if settings.field_radius_deg is None:
        notes.append(f"Field stars are taken beyond {field_radius:g} deg.")
    beyond = (distance > field_radius) & (coverage > 0)
    if counts[beyond].sum() < _LEAST_FIELD_STARS:
        raise NoClusterError(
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
        raise NoClusterError(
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
    if sparse:  # The profile sinks into the noise long before the cluster ends.
        fading = max(fading, 1.5 * candidate_radius)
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
