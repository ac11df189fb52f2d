"""Each star's chance of belonging to the cluster or a tail, from all that is known of it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.stars import Stars
from skysieve.tails.astrometry.measurements import has_motion
from skysieve.tails.astrometry.model import MovingCluster
from skysieve.tails.debris.guides import drift_mas_yr
from skysieve.tails.density import DensityByMagnitude, MemberDensity, RadialSky, thin_edges_deg
from skysieve.tails.field import Field
from skysieve.tails.sample import Sample
from skysieve.tails.scores import Model, Scores
from skysieve.tails.tail import Tracing

# The density's widest term, in cluster radii. Wider ones would take in the field's unevenness.
_WIDEST_TERM = 1.5
# The share of members whose photometry says nothing: blends, variables and blue stragglers.
_OFF_SEQUENCE = 0.05
# These fix the field's mean photometric ratio to a few per cent.
_NORMALISING_STARS = 20_000
# Of expectation-maximisation, which is slow to trade one term for its neighbours.
_STEPS = 500


@dataclass(frozen=True)
class NearMembers:
    """What is concluded of each star of `Sample.near`."""

    scores: Scores
    """The weight is the cluster-to-field ratio from photometry and astrometry, without position."""
    membership: Floats
    """The chance of belonging to the cluster itself, with position."""


@dataclass(frozen=True)
class StreamMembership:
    """As `Membership`, with no cluster."""

    field: Field
    tracing: Tracing

    def odds(self, stars: Stars, probability: Floats) -> tuple[Floats, None]:
        odds, fitted = np.zeros((len(self.tracing.tails) + 2, len(stars))), self.tracing.members
        if fitted:
            odds[1:] = fitted.odds_of(stars, len(odds) - 1)
        return odds, None


@dataclass(frozen=True)
class Membership:
    field: Field
    tracing: Tracing
    moving: MovingCluster | None
    """None if the stars' astrometry is not to be used."""
    field_density: Floats
    """Stars per square degree in each pixel, under the tails."""
    density: DensityByMagnitude | None = None

    @classmethod
    def fit(
        cls, sample: Sample, trained: Model, field: Field, tracing: Tracing, use_astrometry: bool
    ) -> tuple[Self, NearMembers]:
        """Fit the members' density to the stars near the cluster."""
        grid, near = field.grid, sample.near
        field_density = np.full(grid.shape, field.field_density_deg2)
        if tracing.tails:
            field_density = field.smooth_density(grid.radii_deg() > field.cluster_radius_deg)
        model = cls(field, tracing, field.moving if use_astrometry else None, field_density)
        scores = trained.score(near)
        radius, photometric, astrometric, tails = model._evidence(near, scores.probability)
        ratio = photometric * astrometric
        if model.moving:
            scores = replace(scores, weight=ratio)
        # To the cluster, a tail is more field.
        ratio = ratio / (1 + tails.sum(axis=0))
        clear = ~grid.lookup(field.masked, *field.projection.to_plane(near.ra, near.dec))
        # Stars that are on their way out fill the sky up to where the debris takes over.
        reach = max(field.cluster_radius_deg, tracing.start_deg)
        sky, widest = _unmasked_sky(field), _WIDEST_TERM * reach
        density = _fit_density(radius[clear], ratio[clear], sky, widest)
        # Only with astrometry are the outer members sure enough to show a trend with magnitude.
        if model.moving:
            others = sample.field[:_NORMALISING_STARS]
            of_others = model._photometric(trained.score(others).probability), others.cut_mag
            density = _by_magnitude(
                density.total, radius[clear], near.cut_mag[clear], ratio[clear], sky, of_others
            )
        odds = density.odds(radius, near.cut_mag) * ratio
        return replace(model, density=density), NearMembers(scores, odds / (1 + odds))

    def odds(self, stars: Stars, probability: Floats) -> tuple[Floats, Floats | None]:
        """Return the odds against the field, as (the cluster and then each tail, stars).

        Also return the part that astrometry has in the cluster's, if it has any.
        """
        assert self.density is not None
        radius, photometric, astrometric, tails = self._evidence(stars, probability)
        own = self.density.odds(radius, stars.cut_mag) * photometric * astrometric
        return np.vstack([own, tails]), astrometric if self.moving else None

    def _photometric(self, probability: Floats) -> Floats:
        ratio = self.tracing.response.density_ratio(probability)
        return _OFF_SEQUENCE + (1 - _OFF_SEQUENCE) * ratio if self.moving else ratio

    def _evidence(self, stars: Stars, probability: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the radii, the cluster's two ratios, and tails' odds."""
        field, moving = self.field, self.moving
        x, y = field.projection.to_plane(stars.ra, stars.dec)
        radius, ratio = np.hypot(x, y), self._photometric(probability)
        # Only motion can tell a member from the stars of another cluster.
        trusted = has_motion(stars) if moving else False
        clear = ~field.grid.lookup(field.masked, x, y) | trusted
        ratio *= clear
        if moving and (fitted := self.tracing.members):
            debris = fitted.odds_of(stars, len(self.tracing.tails) + 1)
            return radius, ratio, moving.ratio(stars), debris
        population = self.tracing.population
        in_tails = population.density_ratio(stars, probability) * clear if population else ratio
        tails = _tail_odds(x, y, field, self.tracing, self.field_density) * in_tails
        if moving is None:
            return radius, ratio, np.ones(len(stars)), tails
        on = tails.any(axis=0)
        tails[:, on] *= moving.ratio(stars[on], drift_mas_yr(moving.motion.mean, radius[on]))
        return radius, ratio, moving.ratio(stars), tails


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


def _fit_density(
    radius: Floats, ratio: Floats, sky: RadialSky, widest_deg: float
) -> DensityByMagnitude:
    """Return one profile for every magnitude."""
    start = MemberDensity.guess(sky, widest_deg, len(radius) / 10, len(radius))
    fitted = start.refitted(radius, ratio, np.ones(len(radius)), sky, _STEPS)
    return DensityByMagnitude(np.empty(0), (fitted,))


def _by_magnitude(
    density: MemberDensity,
    radius: Floats,
    magnitude: Floats,
    ratio: Floats,
    sky: RadialSky,
    others: tuple[Floats, Floats],
) -> DensityByMagnitude:
    """Refit by ranges. `others` are the photometric ratios and magnitudes of some field stars."""
    ones = np.ones(len(radius))
    ranges = DensityByMagnitude.split(
        density, magnitude, 1 - 1 / (1 + density.odds(radius) * ratio), ones
    )
    # Each range's own densities now say how the magnitudes differ, so the ratio must not.
    means = ranges.means(*others)
    within = ratio / means[np.digitize(magnitude, ranges.limits_mag)]
    fitted = ranges.refitted(radius, magnitude, within, ones, sky, _STEPS)
    pairs = zip(fitted.parts, means, strict=True)
    return replace(fitted, parts=tuple(replace(p, peaks=p.peaks / mean) for p, mean in pairs))
