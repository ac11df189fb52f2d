"""A population's colour-magnitude density, as a sum of kernels over the field's.

Networks smooth over what is rare or narrow, such as a horizontal branch. Kernels keep it.
"""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter, gaussian_filter1d, map_coordinates

from skysieve.arrays import Floats, Ints
from skysieve.catalog.stars import Stars
from skysieve.tails.astrometry.measurements import colour_bands

_STEPS_MAG = np.array([0.04, 0.008])
# Gaussian sigmas in magnitude and colour. Narrow ones suit many members, and wide ones few.
_BANDWIDTHS = np.array([(0.08, 0.16, 0.32, 0.64), (0.012, 0.02, 0.035, 0.06)])
# The field's smoothing suits this many stars, and widens as the sixth root with fewer.
_FIELD_BANDWIDTH, _FIELD_STARS = np.array([0.15, 0.035]), 300_000
# Stars to a kernel, added to the field, so that no empty corner gives a ratio without bound.
_FIELD_FLOOR = 0.3
_MOST_TESTED = 600
# In rows: 0.2 mag.
_RIDGE_SMOOTHING = 5


def _bell(offsets: Floats, sigma: Floats | float) -> Floats:
    squared = np.square(offsets / sigma, dtype="f4")
    return np.asarray(np.exp(-0.5 * np.minimum(squared, 60)) / np.float32(2.5066 * sigma))


@dataclass(frozen=True)
class FieldDiagram:
    """The field's density in magnitude and colour. Images are indexed in that order."""

    colour: tuple[str, ...]
    corner: Floats
    magnitudes: Floats
    colours: Floats
    """The colour's density, given the magnitude."""

    @classmethod
    def of(cls, stars: Stars) -> Self:
        colour = colour_bands(stars)
        values = _photometry(stars, colour)
        known = values[:, np.isfinite(values[1])]
        blue, red = np.quantile(known[1], [1e-4, 1 - 1e-4]) if known.size else (0, 0)
        # The blue margin is for a horizontal branch, which is bluer than nearly all the field.
        corner = np.array([values[0].min(), max(blue, -2) - 0.4])
        far = values[0].max() + 1e-3, min(red, 6) + 0.2
        edges = [np.arange(a, b + s, s) for a, b, s in zip(corner, far, _STEPS_MAG, strict=True)]
        sigmas = _FIELD_BANDWIDTH / _STEPS_MAG * max(_FIELD_STARS / len(stars), 1) ** (1 / 6)
        floor = _FIELD_FLOOR / (2 * np.pi * sigmas.prod())
        both = gaussian_filter(np.histogram2d(known[0], known[1], edges)[0], sigmas) + floor
        alone = gaussian_filter1d(np.histogram(values[0], edges[0])[0] * 1.0, sigmas[0]) + floor
        colours = both / both.sum(axis=1, keepdims=True) / _STEPS_MAG[1]
        return cls(colour, corner, alone / alone.sum() / _STEPS_MAG[0], colours)

    def _axis(self, number: int) -> Floats:
        steps = np.arange(self.colours.shape[number]) + 0.5
        return np.asarray(self.corner[number] + steps * _STEPS_MAG[number])

    @property
    def limit_mag(self) -> float:
        return float(self.corner[0] + len(self.magnitudes) * _STEPS_MAG[0])

    def _kernels(
        self, at: Floats, colours: Floats, members: Floats, bandwidth: Floats
    ) -> tuple[Floats, Floats]:
        """Return the members' kernels at some magnitudes, and at some colours."""
        limit = self.limit_mag
        magnitude = np.minimum(members[0], limit)
        # Each is mirrored in the catalogue's limit, and wider in colour as the errors grow there.
        down = _bell(at[:, None] - magnitude, bandwidth[0])
        down += _bell(at[:, None] + magnitude - 2 * limit, bandwidth[0])
        wider = np.hypot(0.7, 1.5 * 10 ** (0.35 * (magnitude - limit)))
        return down, np.nan_to_num(_bell(colours[:, None] - members[1], bandwidth[1] * wider))

    def density(self, members: Stars, weights: Floats, bandwidth: Floats) -> Floats:
        """Return the members' summed kernels. A last column has them in magnitude alone."""
        values = _photometry(members, self.colour)
        down, across = self._kernels(self._axis(0), self._axis(1), values, bandwidth)
        known = np.isfinite(values[1])
        across *= weights.sum() / (weights @ known + 1e-9)
        across = np.vstack([across, np.ones(len(known))])
        return np.asarray((down * weights).astype("f4") @ across.T.astype("f4"))

    def ratio(self, density: Floats, stars: Stars, modulus: Floats | float, which: Ints) -> Floats:
        """Return a population's density over the field's, if it is `modulus` farther away.

        Each star looks in its own one of several `density` images, which have a sum of 1.
        """
        values = _photometry(stars, self.colour)
        row, column = (values - self.corner[:, None]) / _STEPS_MAG[:, None] - 0.5
        moved, last = row - modulus / _STEPS_MAG[0], self.colours.shape[1]
        known = np.isfinite(column)
        column = np.where(known, np.clip(column, 0, last - 1), last)
        own = map_coordinates(density, [which, moved, column], order=1, mode="nearest")
        # Taken as a ratio to the field's counts, a population keeps the survey's losses in place.
        own /= np.interp(moved, np.arange(len(self.magnitudes)), self.magnitudes)
        field = map_coordinates(self.colours, [row, column], order=1, mode="nearest")
        return np.asarray(own / np.where(known, field, 1))

    def ridge(self, density: Floats) -> Floats:
        """Return a population's median colour at each magnitude, and the width that errors give."""
        shares = np.cumsum(density[:, :-1], axis=1) + 1e-12
        low, middle, high = (
            np.array([np.interp(level * row[-1], row, np.arange(len(row)) + 0.5) for row in shares])
            for level in (0.25, 0.5, 0.75)
        )
        # Errors only shrink toward bright stars. Whatever widens there is the population's own.
        widths = np.minimum.accumulate(np.maximum(high - low, 1)[::-1])[::-1]
        return np.asarray(gaussian_filter1d([middle, widths], _RIDGE_SMOOTHING, mode="nearest"))

    def sliding_ratio(
        self, density: Floats, ridge: Floats, stars: Stars, modulus: Floats | float, which: Ints
    ) -> Floats:
        """As `ratio`, but only the sequence's shape moves with the distance.

        Its errors and its losses belong to the apparent magnitude. If they moved with it, they
        would hold every fitted distance near 0.
        """
        row, column = (_photometry(stars, self.colour) - self.corner[:, None]) / _STEPS_MAG[:, None]
        row, column, (rows, last) = row - 0.5, column - 0.5, self.colours.shape
        moved, known = row - modulus / _STEPS_MAG[0], np.isfinite(column)
        middle, width = (np.interp(moved, np.arange(rows), each) for each in ridge)
        stretch = width / np.interp(row, np.arange(rows), ridge[1])
        # Beyond the catalogue's limit, the sequence runs on as it did over the last magnitude.
        back = min(round(1 / _STEPS_MAG[0]), rows - 1)
        beyond = (
            np.maximum(moved - rows + 1, 0) * (ridge[0, -1] - ridge[0, -1 - back]) / max(back, 1)
        )
        column = np.nan_to_num(column)
        place = np.clip(middle + (column - middle - beyond) * stretch, 0, last - 1)
        both, there, here = (
            map_coordinates(density, [which, *at], order=1, mode="nearest")
            for at in ((moved, place), (moved, 0 * row + last), (row, 0 * row + last))
        )
        field = map_coordinates(self.colours, [row, column], order=1, mode="nearest")
        colour = np.where(known, stretch * both / (there + 1e-6) / field, 1)
        return np.asarray(colour * here / np.interp(row, np.arange(rows), self.magnitudes))

    def means(self, density: Floats, moduli: Floats) -> tuple[Floats, Floats]:
        """Return the mean of `ratio` over the field, and the population's mean magnitude."""
        at, alone = self._axis(0), density[:, -1] / self.magnitudes
        moved = np.interp(at - moduli[:, None], at, alone) * self.magnitudes + 1e-12
        return moved.sum(axis=1) * _STEPS_MAG[0], moved @ at / moved.sum(axis=1)

    def best_kernels(self, members: Stars, weights: Floats, other: Floats) -> tuple[Floats, float]:
        """Return the bandwidth, and the share beside an `other` ratio, that best foretell each
        member from the rest."""
        values = _photometry(members, self.colour)
        tested = np.flatnonzero(np.isfinite(values[1]))
        tested = tested[:: 1 + len(tested) // _MOST_TESTED]
        if len(tested) < 2:
            return _BANDWIDTHS[:, -1], 0.5
        even = np.ones((1, len(self.magnitudes), self.colours.shape[1] + 1))
        per_field = self.ratio(even, members[tested], 0.0, 0 * tested)
        shares, trials = np.array([0.2, 0.4, 0.6, 0.8, 0.9]), []
        at = values[:, tested]
        pairs = [self._kernels(at[0], at[1], values, each) for each in _BANDWIDTHS.T]
        for (first, (down, _)), (second, (_, across)) in product(enumerate(pairs), repeat=2):
            kernels = down * across
            kernels[np.arange(len(tested)), tested] = 0
            ratio = kernels @ weights.astype("f4") / (weights.sum() - weights[tested]) * per_field
            mixed = np.outer(shares, ratio) + np.outer(1 - shares, other[tested])
            scores = np.log(mixed) @ weights[tested]
            bandwidth = _BANDWIDTHS[0, first], _BANDWIDTHS[1, second]
            trials.append((scores.max(), bandwidth, shares[np.argmax(scores)]))
        _, bandwidth, share = max(trials)
        return np.array(bandwidth), float(share)


def _photometry(stars: Stars, colour: tuple[str, ...]) -> Floats:
    blue, red = colour
    return np.array(
        [stars.cut_mag, stars.mag(blue) - stars.mag(red) + (0 if blue != red else np.nan)]
    )
