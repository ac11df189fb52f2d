"""n(z) of a catalogue and of its bins, from the spectra of training galaxies that are like it.

The training galaxies are binned by estimates that never saw them, so outliers land where they do
in the catalogue. Their spectra are then counted with the weights that `support` gives.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from skysieve.arrays import Floats, Ints
from skysieve.photoz.distributions import weighted_quantile
from skysieve.photoz.metrics import effective_count
from skysieve.photoz.reference import Reference

if TYPE_CHECKING:
    from astropy.table import Table

FEWEST_SPECTRA = 20
"""Fewer training galaxies than this, counted with their weights, measure nothing."""
_RESAMPLINGS = 200
_STEPS, _MOST_CELLS = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2), 120


def bin_edges(bins: int | Sequence[float] | None, z_phot: Floats, weights: Floats) -> list[float]:
    """Return edges in `z_phot`. A number of bins get about equal shares of the weights."""
    if not isinstance(bins, int):
        return list(bins or ())
    if not weights.any():
        return []
    inner = weighted_quantile(z_phot, np.arange(1, bins) / bins, weights)
    return sorted({0, *(round(edge, 4) for edge in inner.tolist()), np.inf})


class BinCounts:
    """Running sums over a catalogue's unflagged rows: for all of them, and then for each bin."""

    def __init__(self, edges: Sequence[float]) -> None:
        self.limits = [(0, np.inf), *pairwise(edges)]
        self.rows, self.sums = np.zeros(len(self.limits), int), np.zeros(len(self.limits))

    def members(self, z_phot: Floats) -> list[Ints]:
        exact = z_phot.astype(float)
        return [np.flatnonzero((low <= exact) & (exact < high)) for low, high in self.limits]

    def add(self, z_phot: Floats, z_mean: Floats) -> None:
        for index, rows in enumerate(self.members(z_phot)):
            self.rows[index] += len(rows)
            self.sums[index] += z_mean[rows].sum(dtype=float)


@dataclass(frozen=True)
class RedshiftDistributions:
    edges: Floats
    densities: Floats
    """Shaped (1 + bins, cells): the whole sample first. NaN where too few spectra measure one."""
    errors: Floats
    samples: list[dict[str, Any]]
    """For each: `name`, `z_phot_low`, `z_phot_high`, `rows`, `spectra`, `mean` and `mean_error`."""

    def table(self) -> "Table":
        """Return the contents of nz.ecsv."""
        from astropy.table import MaskedColumn, Table

        low, high = self.edges[:-1], self.edges[1:]
        table = Table({"z": np.round((low + high) / 2, 6), "z_low": low, "z_high": high})
        for sample, *columns in zip(self.samples, self.densities, self.errors, strict=True):
            for suffix, values in zip(("", "_error"), columns, strict=True):
                table[sample["name"] + suffix] = MaskedColumn(values, mask=np.isnan(values))
        table.meta["samples"] = self.samples
        return table


def _tilted(weights: Floats, z_mean: Floats, wanted: float) -> Floats:
    """Return shares whose mean estimate is the catalogue's, to take out the luck of the draw."""
    shares = weights / weights.sum()
    offsets = z_mean - shares @ z_mean
    slope = (wanted - shares @ z_mean) / max(shares @ np.square(offsets), 1e-12)
    shares = shares * np.maximum(1 + slope * offsets, 0)
    tilted: Floats = shares / shares.sum()
    return tilted


def _cell_edges(z_spec: Floats) -> Floats:
    step = next(step for step in _STEPS if z_spec.max() < step * _MOST_CELLS)
    return np.round(step * np.arange(z_spec.max() // step + 2), 6)


def measure_distributions(
    reference: Reference, weights: Floats, counts: BinCounts, seed: int
) -> RedshiftDistributions:
    """Errors add the bootstrap of the spectra to the counting noise of the catalogue's own rows."""
    edges, rng = _cell_edges(reference.outcomes.z_spec), np.random.default_rng(seed)
    densities, errors = np.full((2, len(counts.limits), len(edges) - 1), np.nan)
    samples = []
    for index, rows in enumerate(counts.members(reference.outcomes.z_phot)):
        (low, high), count = counts.limits[index], int(counts.rows[index])
        spectra = effective_count(weights[rows])
        sample: dict[str, Any] = {
            "name": f"bin_{index}" if index else "all",
            "z_phot_low": float(low),
            "z_phot_high": float(high) if np.isfinite(high) else None,
            "rows": count,
            "spectra": round(spectra),
            "mean": None,
            "mean_error": None,
        }
        samples.append(sample)
        if not count or spectra < FEWEST_SPECTRA:
            continue
        z_spec, z_mean = reference.outcomes.z_spec[rows], reference.z_mean[rows].astype(float)
        cells, trials = np.digitize(z_spec, edges[1:-1]), []
        for trial in range(1 + _RESAMPLINGS):
            draws = rng.exponential(size=len(rows)) if trial else 1
            shares = _tilted(weights[rows] * draws, z_mean, counts.sums[index] / count)
            trials.append([*np.bincount(cells, shares, len(edges) - 1), shares @ z_spec])
        found, variances = np.array(trials[0]), np.var(trials[1:], axis=0)
        variances[:-1] += found[:-1] * (1 - found[:-1]) / count
        variances[-1] += np.cov(z_spec - z_mean, aweights=weights[rows]) / count
        # An empty cell could as well have held one spectrum.
        spreads = np.maximum(np.sqrt(variances[:-1]), 1 / spectra)
        densities[index], errors[index] = found[:-1] / np.diff(edges), spreads / np.diff(edges)
        sample |= {"mean": float(found[-1]), "mean_error": float(np.sqrt(variances[-1]))}
    return RedshiftDistributions(edges, densities, errors, samples)


def unmeasured_distributions() -> RedshiftDistributions:
    return RedshiftDistributions(np.zeros(1), np.zeros((0, 0)), np.zeros((0, 0)), [])
