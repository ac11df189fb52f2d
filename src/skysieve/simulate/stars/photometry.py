"""SDSS-like photometry: errors, and stellar populations whose density is known exactly.

A population is a sum of branches. A branch gives the number of stars at each observed r, and
a Gaussian in the four colours whose centre and width follow r. All magnitudes are dereddened.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from skysieve.arrays import Floats, Ints

BANDS = ("u", "g", "r", "i", "z")
R_BAND = BANDS.index("r")
R_RANGE = (14.0, 22.0)
# Per unit of E(B-V), as SDSS gave it up to DR12 (Schlegel, Finkbeiner & Davis 1998).
EXTINCTION = np.array([5.155, 3.793, 2.751, 2.086, 1.479], np.float32)
REFERENCE_EBV = 0.057

# Measured on Pal 5's SDSS stars, behind REFERENCE_EBV of dust.
ERROR_DEX_PER_MAG = 0.33
_MAG_WITH_ERROR_OF_A_TENTH = np.array([20.76, 22.03, 21.69, 21.15, 19.52], np.float32)
_ERROR_FLOOR = np.array([0.02, 0.015, 0.014, 0.014, 0.018], np.float32)
_ERROR_CEILING = 0.9  # Asinh magnitudes stay finite at zero flux.
# Blends and bad frames: the share of stars with each multiple of the quoted error.
ERROR_SHARES = np.array([0.92, 0.08])
ERROR_MULTIPLES = np.array([1.0, 2.5], np.float32)

TO_COLOURS = np.eye(4, 5, dtype=np.float32) - np.eye(4, 5, 1, dtype=np.float32)
_FROM_COLOURS = np.array(
    [[1, 1, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0], [0, 0, -1, 0], [0, 0, -1, -1]], np.float32
)
_CELL_MAG = 0.02

Colours = tuple[float, float, float, float]


def magnitude_errors(mags: Floats) -> Floats:
    """Return the quoted errors of dereddened ugriz magnitudes, shaped (..., 5)."""
    exponent = 2 * ERROR_DEX_PER_MAG * 2.302585 * (mags - _MAG_WITH_ERROR_OF_A_TENTH)
    variance = 0.01 * np.exp(exponent)
    errors: Floats = np.sqrt(_ERROR_FLOOR**2 + variance / (1 + variance / _ERROR_CEILING**2))
    return errors


def to_magnitudes(r: Floats, colours: Floats) -> Floats:
    mags: Floats = r[..., np.newaxis] + colours @ _FROM_COLOURS.T
    return mags


def colour_noise(r: Floats, colours: Floats) -> Floats:
    """Return the covariance that the quoted errors give the colours, shaped (..., 4, 4)."""
    variances = magnitude_errors(to_magnitudes(r, colours)) ** 2
    covariance: Floats = (TO_COLOURS * variances[..., np.newaxis, :]) @ TO_COLOURS.T
    return covariance


@dataclass(frozen=True)
class Branch:
    kind: str
    knots: tuple[tuple[float, ...], ...]
    """Rows of r, stars per magnitude, u-g, g-r, r-i and i-z. Straight lines join them."""
    stretch: Colours
    """One sigma of intrinsic spread along the branch's long axis in colour."""
    scatter: Colours
    """One sigma of independent intrinsic spread in each colour."""

    def at(self, r: Floats) -> tuple[Floats, Floats]:
        """Return the stars per magnitude, and the central colours."""
        knots, *columns = np.transpose(self.knots)
        counts, *colours = (np.interp(r, knots, column) for column in columns)
        return counts, np.stack(colours, axis=-1)

    @property
    def covariance(self) -> Floats:
        return np.asarray(np.outer(self.stretch, self.stretch) + np.diag(np.square(self.scatter)))


@dataclass(frozen=True)
class Population:
    """Stars as a survey lists them: with errors, and with its completeness included."""

    branches: tuple[Branch, ...]
    r_range: tuple[float, float] = R_RANGE
    factors: tuple[Callable[[Floats], Any], ...] = ()
    """Functions of r that multiply the number of stars."""

    def only(self, kind: str) -> Self:
        return replace(self, branches=tuple(each for each in self.branches if each.kind == kind))

    def between(self, bright: float, faint: float) -> Self:
        return replace(self, r_range=(bright, faint))

    def reweighted(self, factor: Callable[[Floats], Any]) -> Self:
        return replace(self, factors=(*self.factors, factor))

    def farther(self, magnitudes: float) -> Self:
        """Return the same stars at a larger distance modulus."""
        moved = (
            replace(each, knots=tuple((r + magnitudes, *rest) for r, *rest in each.knots))
            for each in self.branches
        )
        return replace(self, branches=tuple(moved))

    @property
    def total(self) -> float:
        """The number of stars, in the unit of the branches' knots."""
        return float(self._table[0].sum())

    def sample(self, n: int, rng: np.random.Generator, noise: Floats | None = None) -> Floats:
        """Draw ugriz magnitudes, shaped (n, 5). `noise` multiplies each star's errors."""
        counts, centres = self._table
        # Shuffled multinomial counts are independent draws, and quicker than a search per star.
        drawn = rng.multinomial(n, counts.ravel() / counts.sum())
        entry: Ints = rng.permutation(np.repeat(np.arange(counts.size), drawn))
        branch, cell = np.divmod(entry, counts.shape[1])
        r = (self.r_range[0] + (cell + rng.random(n)) * self._cell_mag).astype(np.float32)

        multiple = ERROR_MULTIPLES[(rng.random(n, np.float32) < ERROR_SHARES[1]).astype(np.intp)]
        if noise is not None:
            multiple *= noise
        errors = self._errors.take(entry, axis=0) * multiple[:, np.newaxis]
        stretch = np.array([each.stretch for each in self.branches], np.float32)
        scatter = np.array([each.scatter for each in self.branches], np.float32)
        colours = centres.reshape(-1, 4).take(entry, axis=0)
        colours += stretch.take(branch, axis=0) * rng.standard_normal((n, 1), np.float32)
        colours += scatter.take(branch, axis=0) * rng.standard_normal((n, 4), np.float32)
        colours += (errors * rng.standard_normal((n, 5), np.float32)) @ TO_COLOURS.T
        return to_magnitudes(r, colours)

    def log_density(self, mags: Floats) -> Floats:
        """Return the log of the density of `sample`, per mag^5. It is -inf outside `r_range`."""
        mags = np.asarray(mags, np.float64)
        if mags.ndim != 2 or mags.shape[1] != len(BANDS) or not np.isfinite(mags).all():
            raise ValueError("Give finite ugriz magnitudes, shaped (stars, 5).")
        r, colours = mags[:, R_BAND], mags @ TO_COLOURS.T
        cells = np.minimum((r - self.r_range[0]) // self._cell_mag, len(self._r) - 1)
        cells[(r < self.r_range[0]) | (r > self.r_range[1])] = -1
        order = np.argsort(cells)
        bounds = np.searchsorted(cells[order], np.arange(len(self._r) + 1))
        result = np.full(len(r), -np.inf)
        log_peaks, whiteners, centres = self._gaussians
        for cell in np.flatnonzero(np.diff(bounds)):
            rows = order[bounds[cell] : bounds[cell + 1]]
            white = whiteners[:, :, cell] @ (colours[rows].T - centres[:, cell, :, np.newaxis])
            terms = log_peaks[:, :, cell, np.newaxis] - 0.5 * np.square(white).sum(axis=-2)
            largest = terms.max(axis=(0, 1), initial=-1e300)
            with np.errstate(divide="ignore"):
                result[rows] = largest + np.log(np.exp(terms - largest).sum(axis=(0, 1)))
        return result

    @cached_property
    def _r(self) -> Floats:
        """The centres of the thin slices of r within which nothing changes."""
        bright, faint = self.r_range
        edges = np.linspace(bright, faint, max(round((faint - bright) / _CELL_MAG), 1) + 1)
        return (edges[1:] + edges[:-1]) / 2

    @property
    def _cell_mag(self) -> float:
        return (self.r_range[1] - self.r_range[0]) / len(self._r)

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        """Stars and central colours, by branch and slice."""
        per_mag, centres = zip(*(each.at(self._r) for each in self.branches), strict=True)
        counts = np.array(per_mag) * self._cell_mag
        for factor in self.factors:
            counts *= factor(self._r)
        return counts, np.array(centres, np.float32)

    @cached_property
    def _errors(self) -> Floats:
        errors = magnitude_errors(to_magnitudes(self._r, self._table[1]))
        return errors.reshape(-1, len(BANDS)).astype(np.float32)

    @cached_property
    def _gaussians(self) -> tuple[Floats, Floats, Floats]:
        """Log peak densities and whitening matrices by error multiple, branch and slice."""
        counts, centres = self._table
        intrinsic = np.array([each.covariance for each in self.branches])[:, np.newaxis]
        noise = np.multiply.outer(ERROR_MULTIPLES**2, colour_noise(self._r, centres))
        whiteners = np.linalg.inv(np.linalg.cholesky(intrinsic + noise))
        shares = np.multiply.outer(ERROR_SHARES, counts / counts.sum() / self._cell_mag)
        with np.errstate(divide="ignore"):
            return np.log(shares * np.linalg.det(whiteners) / (2 * np.pi) ** 2), whiteners, centres
