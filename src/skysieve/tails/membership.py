"""Each star's chance of belonging to the cluster or a tail, from all that is known of it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.stars import Stars
from skysieve.sky.smoothing import local_plane
from skysieve.tails.density import MemberDensity, RadialSky, fit_density, thin_edges_deg
from skysieve.tails.field import Field
from skysieve.tails.scores import Scores
from skysieve.tails.tail import Tracing

# Far wider than a tail, so that a tail adds little to the field's density beneath it.
_FIELD_SCALE_DEG = 2.0
# The density's widest term, in cluster radii. Wider ones would take in the field's unevenness.
_WIDEST_TERM = 1.5


@dataclass(frozen=True)
class NearMembers:
    """What is concluded of each star of `Sample.near`."""

    scores: Scores
    """The weight is the cluster-to-field ratio from photometry and astrometry, without position."""
    membership: Floats
    """The chance of belonging to the cluster itself, with position."""


@dataclass(frozen=True)
class Membership:
    field: Field
    tracing: Tracing
    density: MemberDensity
    field_density: Floats
    """Stars per square degree in each pixel, under the tails."""

    @classmethod
    def fit(
        cls, near: Stars, scores: Scores, field: Field, tracing: Tracing
    ) -> tuple[Self, NearMembers]:
        """Fit the members' density to `near`, given their photometric scores."""
        grid = field.grid
        clear = field.usable * (grid.radii_deg() > field.cluster_radius_deg)
        field_density = np.full(grid.shape, field.field_density_deg2)
        if tracing.tails:
            scale = _FIELD_SCALE_DEG / grid.pixel_deg
            field_density = local_plane(field.counts * (clear > 0), clear, scale)
            field_density /= grid.pixel_area_deg2
        x, y = field.projection.to_plane(near.ra, near.dec)
        ratio = tracing.response.density_ratio(scores.probability)
        tails = ratio * _tail_odds(x, y, field, tracing, field_density).sum(axis=0)
        # To the cluster, a tail is more field.
        ratio, radius = ratio / (1 + tails), np.hypot(x, y)
        unmasked = ~grid.lookup(field.masked, x, y)
        widest = _WIDEST_TERM * field.cluster_radius_deg
        density = fit_density(radius[unmasked], ratio[unmasked], _unmasked_sky(field), widest)
        odds = density.odds(radius) * ratio * unmasked
        return cls(field, tracing, density, field_density), NearMembers(scores, odds / (1 + odds))

    def odds(self, stars: Stars, probability: Floats) -> Floats:
        """Return the odds against the field, as (the cluster and then each tail, stars)."""
        field = self.field
        x, y = field.projection.to_plane(stars.ra, stars.dec)
        tails = _tail_odds(x, y, field, self.tracing, self.field_density)
        odds = np.vstack([self.density.odds(np.hypot(x, y)), tails])
        odds *= self.tracing.response.density_ratio(probability)
        return np.asarray(odds * ~field.grid.lookup(field.masked, x, y))


def _tail_odds(x: Floats, y: Floats, field: Field, tracing: Tracing, beneath: Floats) -> Floats:
    """Return each tail's stars per field star. Within the cluster's radius they are its own."""
    densities = np.zeros((len(tracing.tails), len(x)))
    for row, tail in zip(densities, tracing.tails, strict=True):
        row += tail.surface_density(x, y)
    outside = np.hypot(x, y) >= field.cluster_radius_deg
    return np.asarray(densities * outside / field.grid.lookup(beneath, x, y, outside=np.inf))


def _unmasked_sky(field: Field) -> RadialSky:
    edges = thin_edges_deg(field.core_reach_deg)
    return RadialSky(edges, field.without_masked_core().annulus_areas_deg2(edges))
