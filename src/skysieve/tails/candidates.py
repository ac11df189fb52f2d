"""Cluster candidates against nearby field stars: what the filters learn from."""

from dataclasses import dataclass

import numpy as np

from skysieve.arrays import Floats, Ints
from skysieve.catalog.stars import Stars
from skysieve.config.tails import FilterSettings
from skysieve.errors import InputError
from skysieve.sky.draws import position_draws
from skysieve.tails.field import Field
from skysieve.tails.sample import Sample

# Each fold's model learns from 80% of the stars. Saved models depend on this number.
FOLDS = 5
# Four to a fold: fewer cannot outline a sequence in colour and magnitude.
LEAST_MEMBERS = 20
# Stars that motion has picked are nearly pure. The filters' arithmetic needs some contaminants.
_PICKED_CONTAMINATION = 0.01
_USUAL = FilterSettings()


@dataclass(frozen=True)
class Contrast:
    candidates: Stars
    field: Stars
    contaminants: float
    """The number of field stars expected among the candidates."""
    unpicked_odds: float | None = None
    """If motion picked the candidates, the members per field star on their sky."""

    @property
    def members(self) -> float:
        return len(self.candidates) - self.contaminants

    @property
    def field_share(self) -> float:
        """The contaminants that one star of `field` stands for."""
        return self.contaminants / len(self.field)

    @property
    def member_odds(self) -> float:
        return self.members / self.contaminants

    @property
    def circle_odds(self) -> float:
        """The members per field star in the candidate circle, which `probability` assumes."""
        return self.unpicked_odds or self.member_odds

    def weight_cap(self, wanted: float) -> float:
        """A ratio of L needs well over L field stars to be measured, so few of them lower it."""
        return min(wanted, max(len(self.field) / 80, 3))

    def member_mean(self, of_candidates: Floats, of_field: Floats) -> float:
        """Return a quantity's mean over the members, with the contaminants' share taken out."""
        total = of_candidates.sum(dtype=float) - self.field_share * of_field.sum(dtype=float)
        return float(total / self.members)

    def sensitivity(self, of_candidates: Floats, of_field: Floats) -> float:
        """Return a faint tail's signal-to-noise under these weights, against plain counts."""
        noise = np.sqrt(np.mean(np.square(of_field), dtype=float))
        return self.member_mean(of_candidates, of_field) / noise if noise else 0.0


def fold_of(stars: Stars, seed: int) -> Ints:
    return (position_draws(stars.ra, stars.dec, seed, "fold") * FOLDS).astype(np.int8)


def select_contrast(
    sample: Sample,
    field: Field,
    max_members: int = _USUAL.max_members,
    max_field_stars: int = _USUAL.max_field_stars,
    least_members: float = LEAST_MEMBERS,
) -> Contrast:
    """Take the candidates from the outside in, and the field stars nearest to the cluster.

    Crowding shifts the colours of stars in a rich core, and dust and the mix of the field change
    across the sky. Neither is a property of the cluster's population.
    """
    if not field.has_cluster:
        members = sample.near[:: 1 + len(sample.near) // max_members]
        contaminants, others = _PICKED_CONTAMINATION * len(members), sample.field[:max_field_stars]
        return Contrast(members, others, contaminants, len(sample.near) / field.counts.sum())
    distance = field.projection.distance_deg(sample.near.ra, sample.near.dec)
    edges = np.linspace(0, field.candidate_radius_deg, 101)
    if sample.picked is None:
        expected = field.annulus_areas_deg2(edges) * field.field_density_deg2
        excess = np.histogram(distance, edges)[0] - expected
    else:
        excess = np.histogram(distance[sample.picked], edges)[0]
    excess_beyond = np.cumsum(excess[::-1])[::-1]
    inner = edges[max(int(np.sum(excess_beyond > max_members)) - 1, 0)]
    contrast = contrast_between(sample, field, inner, edges[-1], max_field_stars)
    if contrast.members < least_members or not len(contrast.candidates):
        raise InputError(
            f"The {len(contrast.candidates)} stars within {edges[-1]:g} deg exceed the field by "
            f"{contrast.members:.0f}, and at least {LEAST_MEMBERS} members are needed. Check "
            "tails.cluster, tails.sample.candidate_radius_deg and the cuts."
        )
    return contrast


def contrast_between(
    sample: Sample,
    field: Field,
    inner_deg: float,
    outer_deg: float,
    max_field_stars: int = _USUAL.max_field_stars,
) -> Contrast:
    distance = field.projection.distance_deg(sample.near.ra, sample.near.dec)
    nearest = np.argsort(field.projection.distance_deg(sample.field.ra, sample.field.dec))
    area = field.annulus_areas_deg2(np.array([inner_deg, outer_deg]))[0]
    inside = (distance >= inner_deg) & (distance < outer_deg)
    others, due = sample.field[np.sort(nearest[:max_field_stars])], area * field.field_density_deg2
    if sample.picked is None:
        return Contrast(sample.near[inside], others, float(due))
    picked = sample.near[inside & sample.picked]
    return Contrast(picked, others, _PICKED_CONTAMINATION * len(picked), float(len(picked) / due))
