"""Sieving a region's stars: only those that can matter go on to the search and the fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.stars import Stars
from skysieve.sky.draws import position_draws
from skysieve.sky.footprint import Footprint
from skysieve.storage import Record
from skysieve.tails.astrometry.measurements import ASTROMETRY, AstrometricStars
from skysieve.tails.astrometry.model import as_ratio
from skysieve.tails.debris.field_motions import FieldMotions, in_frame
from skysieve.tails.debris.likelihood import heavy_tailed

# A stream loses under 1% of its stars beyond this chi-squared, in three variables.
_GATE = 25.0
# Photometry seldom lifts a ratio by more, so stars that it could not lift to 1 skip the networks.
_MOST_LIFT = 10.0
_ROUGH_MODULI = (-0.5, 0.0, 0.5)
# Added to the networks' ratio, for the rare members that only kernels know.
_ANY_PHOTOMETRY = 0.15
# How far the debris' distance may differ from the cluster's, as a share and at 1 sigma.
_DEPTH = 0.2
# Bounds the memory that the covariances take.
_BATCH_STARS = 50_000
# The fit has no cap. On the map, one bright star would otherwise outshine a tail.
MOST_MAP_WEIGHT = 300.0


@dataclass(frozen=True)
class Picks:
    stars: Stars
    chance: Floats
    """That a star like this one is picked: 1, unless it is less like the debris than the field."""
    field_log_density: Floats
    astrometric_ratio: Floats
    """Its `Sieve.ratio`."""

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(each[rows] for each in vars(self).values()))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The order is one that regions and the catalogue's own order do not change."""
        stars, *rest = zip(*(vars(each).values() for each in parts), strict=True)
        picks = cls(Stars.concatenate(stars), *map(np.concatenate, rest))
        return picks[np.lexsort((picks.stars.cut_mag, picks.stars.dec, picks.stars.ra))]


@dataclass(frozen=True)
class RegionPicks(Record):
    parts: tuple[Picks, ...]
    """One for each batch of stars, or none if they were not sieved."""


@dataclass(frozen=True)
class Sieve:
    """The motions that any of the guides allow, and the field's."""

    colour: tuple[str, ...]
    field: FieldMotions
    usable: Floats
    """The share of each of the footprint's pixels that is searched."""
    parallax: float
    """The target's, as the catalogue has it."""
    nearness_mas: float
    """Its true parallax."""
    places_deg: Floats
    """Distances from the frame's origin, with the sign of phi1."""
    motions: Floats
    """At those places: the two mean motions, their variances and covariance, and the modulus."""
    error_variance: float = 1.0
    """The factor on each star's own variances in motion."""

    def measured(self, stars: Stars) -> AstrometricStars:
        return in_frame(AstrometricStars.of(stars, self.colour), self.field.frame)

    def expected(self, stars: Stars) -> Floats:
        """Return `motions` at each star's place."""
        phi1, phi2 = self.field.frame.from_sky(stars.ra, stars.dec)
        place = np.copysign(np.hypot(phi1, phi2), phi1)
        return np.array([np.interp(place, self.places_deg, each) for each in self.motions])

    def ratio(self, stars: Stars) -> Floats:
        """Return the astrometric ratio of any likely debris to the field, and the field's log."""
        if not {"pmra", "parallax"} & set(stars.extras):
            none = self.field.log_density(self.measured(stars[:1]))
            return np.array([np.ones(len(stars)), none + np.zeros(len(stars))])
        starts = range(0, max(len(stars), 1), _BATCH_STARS)
        return np.hstack([self._ratio(stars[n : n + _BATCH_STARS]) for n in starts])

    def _ratio(self, stars: Stars) -> Floats:
        measured = self.measured(stars)
        (first, second, parallax), errors = measured.part(ASTROMETRY)
        *means, a, b, c, _ = self.expected(stars)
        first, second = first - means[0], second - means[1]
        own = errors[:2, :2] * np.where(measured.known[2], self.error_variance, 1)
        a, b, c = a + own[0, 0], b + own[1, 1], c + own[0, 1]
        depth, determinant = errors[2, 2] + (_DEPTH * self.nearness_mas) ** 2, a * b - c * c
        squared = (b * first**2 + a * second**2 - 2 * c * first * second) / determinant
        squared += (parallax - self.parallax) ** 2 / depth
        near = squared < _GATE
        ratio, field = both = np.zeros((2, len(stars)))
        field[near] = self.field.log_density(measured[near])
        density = heavy_tailed(squared[near], 3) / np.sqrt(determinant * depth)[near]
        ratio[near] = as_ratio(np.log(density) - field[near])
        return both

    def pick(
        self,
        stars: Stars,
        photometric: Callable[[Stars, Floats], Floats],
        sky: Footprint,
        seed: int,
    ) -> tuple[Picks, Floats]:
        """`photometric` gives stars' ratios at their moduli. Also return every star's `ratio`."""
        ratio, field = self.ratio(stars)
        draws = position_draws(stars.ra, stars.dec, seed, "debris")
        rows = np.flatnonzero(draws < ratio * _MOST_LIFT)
        x, y = sky.projection.to_plane(stars.ra[rows], stars.dec[rows])
        rows = rows[sky.covers(x, y) & (sky.grid.lookup(self.usable, x, y) > 0)]
        stars = stars[rows]
        modulus = self.expected(stars)[-1]
        lift = np.max([photometric(stars, modulus + each) for each in _ROUGH_MODULI], axis=0)
        chance = np.minimum(ratio[rows] * np.minimum(lift + _ANY_PHOTOMETRY, _MOST_LIFT), 1)
        return Picks(stars, chance, field[rows], ratio[rows])[draws[rows] < chance], ratio
