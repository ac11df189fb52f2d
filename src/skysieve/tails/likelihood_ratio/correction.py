"""Local corrections to the networks' ratio, where few stars make a sharp feature.

Weight decay keeps the networks smooth, so they blur a horizontal branch of a dozen stars. Near each
magnitude, colour and ratio, the members that are seen are compared with those that the ratio
predicts. Multiplying by the quotient is a step of expectation-maximisation on the networks' own
likelihood. Where the ratio is already right, it changes nothing on average.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter

from skysieve.arrays import Floats, Ints
from skysieve.catalog.stars import Stars
from skysieve.tails.candidates import FOLDS
from skysieve.tails.likelihood_ratio.inputs import has_bands, photometry

# Stars below this ratio are left as they are. They are most of the field, and hardly any members.
LEAST_RATIO = 0.05
# The kernel's sigmas in magnitude, colour and log ratio: about a horizontal branch's thickness.
_KERNEL = np.array([0.25, 0.15, 1.2])
_CELLS_PER_SIGMA, _MOST_CELLS = 2, 120
# The networks' answer counts for this many members under the kernel. From 0.3 to 1 does as well.
_PRIOR_MEMBERS = 0.7
_MOST_COLOURS = 4


@dataclass(frozen=True)
class Correction:
    bands: tuple[str, ...]
    """Only stars with all of these are corrected, so that a missing band can say nothing."""
    reference_band: str
    corners: Floats
    """For each colour's table, the least magnitude, colour and log ratio."""
    log_factors: tuple[Floats, ...]
    """Each is indexed by the fold left out, or FOLDS for none, and then as `corners`."""

    @classmethod
    def fit(
        cls,
        stars: Stars,
        bands: tuple[str, ...],
        ratio: Floats,
        membership: Floats,
        folds: Ints,
        agreeing: float = 0,
    ) -> Self | None:
        """`membership` is each star's chance from its place alone, and 0 in the field.

        `agreeing` more members, which are not among `stars`, are taken to follow `ratio`.
        """
        members, others = (
            each.sum() - np.bincount(folds, each, FOLDS + 1) + 1e-9
            for each in (membership, 1 - membership)
        )
        kept = np.flatnonzero((ratio > LEAST_RATIO) & has_bands(stars, bands))
        if not len(kept):
            return None
        odds = (membership / (1 - membership))[kept].astype(np.float32)
        ratios = ratio[kept] * (folds[kept] != np.arange(FOLDS + 1)[:, np.newaxis])
        corners, tables = [], []
        for values in _coordinates(stars[kept], bands, stars.reference_band, ratio[kept]):
            low, high = np.quantile(values, [1e-4, 1 - 1e-4], axis=1)
            shape = np.minimum((high - low) / _KERNEL * _CELLS_PER_SIGMA + 1, _MOST_CELLS).astype(
                int
            )
            cells, table = _cells(values, low, shape), np.empty((FOLDS + 1, *shape), np.float16)
            for fold, current in enumerate(ratios):
                seen, due = (
                    _under_kernel(cells, each * current / (1 + each * current), shape)
                    for each in (odds, float(members[fold] / others[fold]))
                )
                prior = _PRIOR_MEMBERS + due * agreeing / members[fold]
                factors = (prior + seen) / (prior + due)
                current *= factors.take(cells)
                table[fold] = np.log(factors)
            corners.append(low)
            tables.append(table)
        return cls(bands, stars.reference_band, np.array(corners), tuple(tables))

    def applied(self, stars: Stars, ratio: Floats, left_out: Ints) -> Floats:
        """Return the corrected ratios, each by the tables that left out the given fold."""
        rows = np.flatnonzero((ratio > LEAST_RATIO) & has_bands(stars, self.bands))
        total, left_out = np.zeros(len(rows), np.float32), left_out[rows].astype(np.intp)
        coordinates = _coordinates(stars[rows], self.bands, self.reference_band, ratio[rows])
        for values, corner, table in zip(coordinates, self.corners, self.log_factors, strict=True):
            cells = _cells(values, corner, np.array(table.shape[1:]))
            total += table.take(cells + left_out * table[0].size)
        corrected = ratio.copy()
        corrected[rows] *= np.exp(total)
        return corrected


def _coordinates(
    stars: Stars, bands: tuple[str, ...], reference_band: str, ratio: Floats
) -> list[Floats]:
    picks = np.unique(np.linspace(0, len(bands) - 1, _MOST_COLOURS + 1).round().astype(int))
    magnitude, *colours = photometry(stars, tuple(bands[n] for n in picks), reference_band)
    level = np.log(ratio + 0.1)
    return [np.stack([magnitude, colour, level]) for colour in colours or [0 * magnitude]]


def _cells(values: Floats, corner: Floats, shape: Ints) -> Ints:
    cells = np.zeros(values.shape[1], np.intp)
    for axis, low, sigma, size in zip(
        values, corner.tolist(), _KERNEL.tolist(), shape, strict=True
    ):
        place = np.clip((axis - low) * (_CELLS_PER_SIGMA / sigma), 0, float(size - 1))
        cells = cells * size + place.astype(np.intp)
    return cells


def _under_kernel(cells: Ints, members: Floats, shape: Ints) -> Floats:
    """Sum the members about each cell, under a Gaussian whose peak is 1."""
    counts = np.bincount(cells, members, shape.prod()).reshape(shape)
    smooth = gaussian_filter(counts, _CELLS_PER_SIGMA, mode="constant", truncate=3)
    return np.asarray(smooth * (_CELLS_PER_SIGMA * np.sqrt(2 * np.pi)) ** 3)
