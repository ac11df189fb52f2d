"""Stellar populations in Gaia's absolute G and BP - RP. They are plausible, not fitted."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from skysieve.arrays import Floats

_STEP_MAG = 0.01
_TURN_OFF_MAG = 4.0
_SUN_MAG = 4.67


@dataclass(frozen=True)
class Locus:
    knots: tuple[tuple[float, float, float], ...]
    """Rows of absolute magnitude, stars per magnitude, and colour. Straight lines join them."""
    colour_scatter: float
    binaries: float = 0.0
    """The share of dwarfs that an unresolved companion brightens."""


@dataclass(frozen=True)
class StarSequence:
    loci: tuple[Locus, ...]
    tilt_dex_per_mag: float = 0.0
    """Multiplies the counts, so that they are richer in faint stars."""

    def tilted(self, dex_per_mag: float) -> Self:
        return replace(self, tilt_dex_per_mag=dex_per_mag)

    def power_law(self, dex_per_mag: float) -> Self:
        """Return the first locus alone, with counts that rise steadily."""
        even = tuple((mag, 1.0, colour) for mag, _, colour in self.loci[0].knots)
        return type(self)((replace(self.loci[0], knots=even),), dex_per_mag)

    @cached_property
    def _table(self) -> Floats:
        """Rows of magnitude, stars, colour, scatter and binary share, from bright to faint."""
        parts = []
        for locus in self.loci:
            knots, per_mag, colours = np.transpose(locus.knots)
            mags = np.arange(knots[0], knots[-1], _STEP_MAG)
            stars = _STEP_MAG * np.interp(mags, knots, per_mag)
            stars *= 10 ** (self.tilt_dex_per_mag * (mags - _TURN_OFF_MAG))
            binaries = locus.binaries * (mags > _TURN_OFF_MAG)
            colour = np.interp(mags, knots, colours)
            parts.append(np.broadcast_arrays(mags, stars, colour, locus.colour_scatter, binaries))
        table = np.hstack(parts)
        return table[:, np.argsort(table[0], kind="stable")]

    @property
    def luminosity_suns(self) -> float:
        return float(self._table[1] @ 10 ** (0.4 * (_SUN_MAG - self._table[0])))

    def brighter_than(self, absolute_mag: Floats | float) -> Floats:
        """Return the number of stars, in the unit of the knots."""
        return np.asarray(np.interp(absolute_mag, self._table[0], self._table[1].cumsum(), left=0))

    def sample(self, faintest_mag: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Draw an absolute magnitude and a colour for each limit."""
        count = len(faintest_mag)
        ranks = self.brighter_than(faintest_mag) * rng.random(count)
        mag, _, colour, scatter, binaries = self._table[
            :, self._table[1].cumsum().searchsorted(ranks)
        ]
        companion = (rng.random(count) < binaries) * rng.random(count) ** 2
        mag = mag - _STEP_MAG * rng.random(count) - 2.5 * np.log10(1 + companion)
        return mag, colour + scatter * rng.standard_normal(count)


# fmt: off
_METAL_POOR = (
    (-3.0, 0.7, 1.55), (-2.0, 1.7, 1.30), (-1.0, 3.5, 1.13), (0.0, 7, 1.02), (1.0, 13, 0.94),
    (2.0, 24, 0.89), (2.8, 45, 0.84), (3.2, 90, 0.72), (3.5, 170, 0.60), (3.9, 260, 0.565),
    (4.5, 370, 0.60), (5.0, 440, 0.67), (6.0, 520, 0.86), (7.0, 600, 1.12), (8.0, 800, 1.42),
    (9.0, 1100, 1.72), (10.0, 1300, 1.98), (11.0, 1000, 2.2), (13.0, 200, 2.8),
)
_HORIZONTAL_BRANCH = ((0.3, 20, 0.75), (0.5, 40, 0.35), (0.7, 14, 0.10), (1.5, 1, -0.10))
_BLUE_STRAGGLERS = ((1.5, 0.5, 0.10), (3.2, 5, 0.45))
_THICK = (
    (-2.5, 1, 1.9), (0.0, 8, 1.30), (2.0, 22, 1.08), (3.3, 50, 1.00), (3.7, 170, 0.80),
    (4.2, 300, 0.74), (5.0, 420, 0.82), (6.0, 480, 1.02), (7.0, 500, 1.32), (8.0, 650, 1.68),
    (9.0, 950, 2.02), (10.0, 1400, 2.35), (11.0, 1600, 2.62), (14.0, 400, 3.5),
)
_THIN = (
    (1.5, 10, 0.3), (2.5, 60, 0.58), (3.5, 160, 0.70), (4.7, 300, 0.82), (6.0, 360, 1.10),
    (7.0, 330, 1.42), (8.0, 400, 1.82), (9.0, 600, 2.18), (10.0, 950, 2.52), (11.0, 1250, 2.82),
    (12.0, 1200, 3.10), (13.0, 850, 3.42), (15.0, 300, 4.3), (17.0, 100, 4.8),
)
# fmt: on
_RED_CLUMP = Locus(((0.3, 45, 1.2), (0.7, 45, 1.15)), 0.06)
_WHITE_DWARFS = Locus(((10.0, 5, -0.4), (12.0, 40, 0.05), (15.0, 170, 1.0)), 0.07)


def _old_and_metal_poor(scatter: float, binaries: float) -> StarSequence:
    others = Locus(_HORIZONTAL_BRANCH, 0.06), Locus(_BLUE_STRAGGLERS, 0.08)
    return StarSequence((Locus(_METAL_POOR, scatter, binaries), *others))


GLOBULAR = _old_and_metal_poor(0.012, 0.1)
# The halo has the cluster's own sequence, blurred by a spread of metallicity.
HALO = _old_and_metal_poor(0.06, 0.3)
THICK_DISC = StarSequence((Locus(_THICK, 0.07, 0.3), _RED_CLUMP, _WHITE_DWARFS))
THIN_DISC = StarSequence(
    (Locus(_THIN, 0.09, 0.3), Locus(_THICK[:4], 0.1), _RED_CLUMP, _WHITE_DWARFS)
)
