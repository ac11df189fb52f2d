"""How good a set of redshift estimates is. dz is z_phot - z_spec."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.photoz.distributions import cde_losses, pit, weighted_quantile

OUTLIER_LIMIT, DEEP_OUTLIER_LIMIT = 0.05, 0.15
"""An outlier has |dz| / (1 + z_spec) above this: the usual cuts for SDSS, and for deep surveys."""
OUTLIER_KEYS = {"outlier_fraction": OUTLIER_LIMIT, "outlier_fraction_015": DEEP_OUTLIER_LIMIT}
PIT_BINS = 20
_MOST_BINS, _FEWEST_PER_BIN = 8, 100
# Sparse high redshifts get bins of their own, this wide in ln(1 + z), if they have the galaxies.
_WIDEST_LOG_BIN, _FEWEST_PER_SPARSE_BIN = 0.12, 30
_MAD_TO_SIGMA = 1.4826


def rms(errors: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(errors, dtype=np.float64))))


def effective_count(weights: Floats) -> float:
    """Return how many equal rows would give a mean as precise as these weighted ones."""
    return float(weights.sum() ** 2 / np.square(weights).sum()) if weights.any() else 0


def _means(weights: Floats | None, **columns: Any) -> dict[str, float]:
    """Return each column's mean, and that mean's standard error."""
    found = {}
    for name, values in columns.items():
        shares = (
            np.full(len(values), 1 / len(values)) if weights is None else weights / weights.sum()
        )
        found[name] = float(np.average(values, weights=weights))
        found[f"{name}_error"] = float(np.linalg.norm(shares * (values - found[name])))
    return found


def point_metrics(
    z_phot: Floats, z_spec: Floats, weights: Floats | None = None
) -> dict[str, float]:
    """The rms and bias are of dz. The NMAD and the outliers are of dz / (1 + z_spec)."""
    errors = np.subtract(z_phot, z_spec, dtype=np.float64)
    scaled = errors / (1 + z_spec)
    count = len(errors) if weights is None else round(effective_count(weights))
    levels = 0.5 + np.array([-0.5, 0, 0.5]) / np.sqrt(count)
    deviations = np.abs(scaled - weighted_quantile(scaled, 0.5, weights))
    low, nmad, high = (_MAD_TO_SIGMA * weighted_quantile(deviations, levels, weights)).tolist()
    square, square_error = _means(weights, square=np.square(errors)).values()
    outliers = {key: np.abs(scaled) > limit for key, limit in OUTLIER_KEYS.items()}
    return {
        "count": count,
        "rms": square**0.5,
        "rms_error": square_error / (2 * square**0.5) if square else 0.0,
        "nmad": nmad,
        "nmad_error": (high - low) / 2,
        **_means(weights, bias=errors, **outliers),
        **_correlation(z_phot, z_spec, weights),
    }


def _correlation(first: Floats, second: Floats, weights: Floats | None) -> dict[str, float]:
    if not (np.ptp(first) > 0 and np.ptp(second) > 0):
        return {"correlation": np.nan, "correlation_error": np.nan}
    pair = np.stack([first, second], dtype=np.float64)
    pair -= np.average(pair, axis=1, weights=weights, keepdims=True)
    x, y = pair / np.sqrt(np.average(pair**2, axis=1, weights=weights, keepdims=True))
    found = float(np.average(x * y, weights=weights))
    # Each row's influence on R, which holds for errors that are far from Gaussian.
    return _means(weights, correlation=found + x * y - found * (x**2 + y**2) / 2)


def _calibration_metrics(below: Floats, losses: Floats, weights: Floats | None) -> dict[str, Any]:
    inside = {f"coverage_{percent}": np.abs(below - 0.5) <= percent / 200 for percent in (68, 95)}
    found: dict[str, Any] = _means(weights, **inside, cde_loss=losses)
    if weights is None:
        ranks = (np.arange(len(below)) + 0.5) / len(below)
        found["pit_distance"] = float(np.abs(np.sort(below) - ranks).max() + ranks[0])
        found["pit_counts"] = np.histogram(below, PIT_BINS, (0, 1))[0].tolist()
    return found


def distribution_metrics(quantiles: Floats, z_spec: Floats) -> dict[str, Any]:
    """`pit_distance` is the Kolmogorov-Smirnov distance of the PIT from a uniform distribution."""
    return _calibration_metrics(pit(quantiles, z_spec), cde_losses(quantiles, z_spec), None)


def all_metrics(z_phot: Floats, quantiles: Floats, z_spec: Floats) -> dict[str, Any]:
    return Outcomes.of(z_phot, quantiles, z_spec).metrics()


@dataclass(frozen=True)
class Outcomes:
    """All that the metrics need to know of each galaxy that has both an estimate and a spectrum."""

    z_phot: Floats
    z_spec: Floats
    pit: Floats
    cde_loss: Floats

    @classmethod
    def of(cls, z_phot: Floats, quantiles: Floats, z_spec: Floats) -> Self:
        return cls(z_phot, z_spec, pit(quantiles, z_spec), cde_losses(quantiles, z_spec))

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def metrics(self, weights: Floats | None = None) -> dict[str, Any]:
        points = point_metrics(self.z_phot, self.z_spec, weights)
        return points | _calibration_metrics(self.pit, self.cde_loss, weights)


def _equal_edges(known: Floats) -> list[float]:
    count = int(np.clip(len(known) // _FEWEST_PER_BIN, 1, _MOST_BINS))
    edges: list[float] = np.quantile(known, np.linspace(0, 1, count + 1)).tolist()
    return edges


def _bins(values: Floats, edges: list[float]) -> list[tuple[dict[str, float], Bools]]:
    index = np.where(np.isfinite(values), np.digitize(values, edges[1:-1]), -1)
    return [
        ({"low": low, "high": high, "centre": float(np.median(values[members]))}, members)
        for number, (low, high) in enumerate(pairwise(edges))
        if (members := index == number).any()
    ]


def equal_bins(values: Floats) -> list[tuple[dict[str, float], Bools]]:
    """Return the limits and the members of a few bins that hold about as many values each."""
    return _bins(values, _equal_edges(values[np.isfinite(values)]))


def redshift_bins(redshifts: Floats) -> list[tuple[dict[str, float], Bools]]:
    """As `equal_bins`, with the wide ones divided. One bin would hold every redshift past 2."""
    known = np.sort(redshifts[np.isfinite(redshifts)])
    first, *ends = _equal_edges(known)
    edges = [first]
    for end in ends:
        low, high = np.log1p([edges[-1], end])
        parts = int(np.ceil((high - low) / _WIDEST_LOG_BIN))
        for edge in np.expm1(np.linspace(low, high, parts + 1)[1:-1]).tolist():
            if (
                np.diff(np.searchsorted(known, [edges[-1], edge, end])).min()
                >= _FEWEST_PER_SPARSE_BIN
            ):
                edges.append(edge)
        edges.append(end)
    return _bins(redshifts, edges)


def bootstrap_rms(errors: Sequence[Floats], samples: int, seed: int) -> Floats:
    """Return (samples, len(errors)) rms values. Each resampling picks the same galaxies in all."""
    squares = np.square(np.stack(errors), dtype=np.float64)
    rng, count = np.random.default_rng(seed), squares.shape[1]
    draws = (squares[:, rng.integers(count, size=count)].mean(axis=1) for _ in range(samples))
    values: Floats = np.sqrt(list(draws))
    return values
