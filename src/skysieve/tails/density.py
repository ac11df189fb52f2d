"""The members' surface density around a cluster's centre: smooth, falling, and with no edge."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skysieve.arrays import Bools, Floats

# Each term falls as radius^-6, so their sum can follow a King profile's edge or a slow envelope.
_POWER = 3
# Neighbouring terms differ in size by this, which leaves no ripples in their sum.
_SCALE_STEP = 1.6
_TERMS = 10
# Enough members to fix a profile, and enough ranges to follow the losses near a survey's limit.
_MEMBERS_PER_RANGE, _MOST_RANGES = 150, 5


@dataclass(frozen=True)
class RadialSky:
    """The sky that a fit's stars could have come from, in thin annuli."""

    edges_deg: Floats
    areas_deg2: Floats

    @property
    def radii_deg(self) -> Floats:
        return np.asarray(np.sqrt((self.edges_deg[1:] ** 2 + self.edges_deg[:-1] ** 2) / 2))

    def area_within(self, radius_deg: Floats | float) -> Floats:
        total = np.append(0, np.cumsum(self.areas_deg2))
        return np.asarray(np.interp(np.square(radius_deg), self.edges_deg**2, total))

    def within(self, radius_deg: float) -> Self:
        edges = np.append(self.edges_deg[self.edges_deg < radius_deg], radius_deg)
        return type(self)(edges, np.diff(self.area_within(edges)))


def thin_edges_deg(outer_deg: float) -> Floats:
    """Return annuli 4% wide, from 2 arcsec outward."""
    return np.append(0, np.geomspace(5e-4, outer_deg, 2 + int(25 * np.log(outer_deg / 5e-4))))


@dataclass(frozen=True)
class MemberDensity:
    """A sum of round terms of several sizes, over an even field. Densities are per square deg."""

    scales_deg: Floats
    peaks: Floats
    field: float

    @classmethod
    def guess(cls, sky: RadialSky, widest_deg: float, members: float, others: float) -> Self:
        scales = widest_deg / _SCALE_STEP ** np.arange(_TERMS)
        unit = cls(scales, np.ones(_TERMS), others / sky.areas_deg2.sum())
        # A term that lies in a hole would otherwise start out enormous.
        seen = np.maximum(unit._terms(sky.radii_deg) @ sky.areas_deg2, 0.1 * scales**2)
        return replace(unit, peaks=members / _TERMS / seen)

    def _terms(self, radius_deg: Floats) -> Floats:
        return np.asarray(1 / (1 + np.square(radius_deg / self.scales_deg[:, None])) ** _POWER)

    def at(self, radius_deg: Floats) -> Floats:
        return np.asarray(self.peaks @ self._terms(radius_deg))

    def odds(self, radius_deg: Floats) -> Floats:
        """Return the members per field star."""
        return self.at(radius_deg) / self.field

    def radius_holding(self, share: float, sky: RadialSky) -> float:
        """Return the radius around this share of the members that `sky` shows."""
        within = np.append(0, np.cumsum(self.at(sky.radii_deg) * sky.areas_deg2))
        return float(np.interp(share * within[-1], within, sky.edges_deg))

    def refitted(
        self, radius_deg: Floats, ratio: Floats, counts: Floats, sky: RadialSky, steps: int
    ) -> Self:
        """Climb the Poisson likelihood, by expectation-maximisation.

        `ratio` is each star's cluster-to-field density ratio in all but position, and `counts`
        is how many stars it stands for.
        """
        radius_deg, ratio, counts = _pooled(radius_deg, ratio, counts, sky)
        terms = self._terms(radius_deg) * ratio
        seen = self._terms(sky.radii_deg) @ sky.areas_deg2 + 1e-12
        peaks, field = self.peaks, self.field
        for _ in range(steps):
            inverse = counts / (peaks @ terms + field)
            peaks = peaks * (terms @ inverse) / seen
            # One star is granted to the field, so that a file of members alone has finite odds.
            field = (field * inverse.sum() + 1) / sky.areas_deg2.sum()
        return replace(self, peaks=peaks, field=float(field))


@dataclass(frozen=True)
class DensityByMagnitude:
    """One profile for each range of magnitude.

    Crowding and mass segregation leave faint members farther out than bright ones. Under a single
    profile the outer ones would be put down to the field.
    """

    limits_mag: Floats
    """Between the ranges."""
    parts: tuple[MemberDensity, ...]

    @classmethod
    def split(
        cls, density: MemberDensity, magnitude: Floats, members: Floats, counts: Floats
    ) -> Self:
        """Share `density` among ranges with equally many `members`, which are weights."""
        number = int(np.clip(members.sum() / _MEMBERS_PER_RANGE, 1, _MOST_RANGES))
        shares = np.arange(1, number) / number
        limits = np.quantile(magnitude, shares, weights=members, method="inverted_cdf")
        others = np.bincount(np.digitize(magnitude, limits), counts - members, number) + 1
        fields = density.field * others / others.sum()
        peaks = density.peaks / number
        return cls(limits, tuple(replace(density, peaks=peaks, field=each) for each in fields))

    def _rows(self, magnitude: Floats) -> Iterator[tuple[MemberDensity, Bools]]:
        ranges = np.digitize(magnitude, self.limits_mag)
        return ((part, ranges == number) for number, part in enumerate(self.parts))

    def means(self, values: Floats, magnitude: Floats) -> Floats:
        """Average a ratio in each range. One star with a ratio of 1 stands in where none is."""
        return np.array([np.append(values[rows], 1).mean() for _, rows in self._rows(magnitude)])

    @property
    def total(self) -> MemberDensity:
        peaks = np.sum([part.peaks for part in self.parts], axis=0)
        return replace(self.parts[0], peaks=peaks, field=sum(part.field for part in self.parts))

    def odds(self, radius_deg: Floats, magnitude: Floats) -> Floats:
        """Return the members per field star, among stars of about each one's magnitude."""
        odds = np.empty(len(radius_deg))
        for part, rows in self._rows(magnitude):
            odds[rows] = part.odds(radius_deg[rows])
        return odds

    def refitted(
        self,
        radius_deg: Floats,
        magnitude: Floats,
        ratio: Floats,
        counts: Floats,
        sky: RadialSky,
        steps: int,
    ) -> Self:
        """As `MemberDensity.refitted`, with ratios that are conditional on the magnitude."""
        parts = (
            part.refitted(radius_deg[rows], ratio[rows], counts[rows], sky, steps)
            for part, rows in self._rows(magnitude)
        )
        return replace(self, parts=tuple(parts))


def _pooled(
    radius_deg: Floats, ratio: Floats, counts: Floats, sky: RadialSky
) -> tuple[Floats, Floats, Floats]:
    """Merge stars that are alike to 4% in radius and 10% in ratio, which makes any number quick."""
    steps = np.rint(10 * np.log(np.clip(ratio, 1e-6, 1e12))).astype(np.int64)
    cell = np.unique(
        np.searchsorted(sky.edges_deg, radius_deg) * 1000 + steps, return_inverse=True
    )[1]
    totals = np.bincount(cell, counts).astype(float)
    radii, ratios = (np.bincount(cell, each * counts) / totals for each in (radius_deg, ratio))
    return radii, ratios, totals
