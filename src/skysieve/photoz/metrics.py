"""How good a set of redshift estimates is. dz is z_phot - z_spec."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.photoz.distributions import cde_losses, interval, pit

OUTLIER_LIMIT = 0.05
"""An outlier has |dz| / (1 + z_spec) above this."""
PIT_BINS = 20
_MOST_BINS, _FEWEST_PER_BIN = 8, 100
_MAD_TO_SIGMA = 1.4826


def rms(errors: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(errors, dtype=np.float64))))


def point_metrics(z_phot: Floats, z_spec: Floats) -> dict[str, float]:
    """The rms and bias are of dz. The NMAD and the outliers are of dz / (1 + z_spec)."""
    errors = np.subtract(z_phot, z_spec, dtype=np.float64)
    scaled = errors / (1 + z_spec)
    varies = np.ptp(z_phot) > 0 and np.ptp(z_spec) > 0
    return {
        "count": len(errors),
        "rms": rms(errors),
        "nmad": _MAD_TO_SIGMA * float(np.median(np.abs(scaled - np.median(scaled)))),
        "bias": float(errors.mean()),
        "outlier_fraction": float(np.mean(np.abs(scaled) > OUTLIER_LIMIT)),
        "correlation": float(np.corrcoef(z_phot, z_spec)[0, 1]) if varies else np.nan,
    }


def distribution_metrics(quantiles: Floats, z_spec: Floats) -> dict[str, Any]:
    """`pit_distance` is the Kolmogorov-Smirnov distance of the PIT from a uniform distribution."""
    transformed = np.sort(pit(quantiles, z_spec))
    ranks = (np.arange(len(z_spec)) + 0.5) / len(z_spec)
    intervals = {percent: interval(quantiles, percent) for percent in (68, 95)}
    return {
        **{
            f"coverage_{percent}": float(np.mean((low <= z_spec) & (z_spec <= high)))
            for percent, (low, high) in intervals.items()
        },
        "cde_loss": float(cde_losses(quantiles, z_spec).mean()),
        "pit_distance": float(np.abs(transformed - ranks).max() + ranks[0]),
        "pit_counts": np.histogram(transformed, PIT_BINS, (0, 1))[0].tolist(),
    }


def all_metrics(z_phot: Floats, quantiles: Floats, z_spec: Floats) -> dict[str, Any]:
    return point_metrics(z_phot, z_spec) | distribution_metrics(quantiles, z_spec)


def equal_bins(values: Floats) -> list[tuple[dict[str, float], Bools]]:
    """Return the limits and the members of a few bins that hold about as many values each."""
    known = values[np.isfinite(values)]
    count = int(np.clip(len(known) // _FEWEST_PER_BIN, 1, _MOST_BINS))
    edges = np.quantile(known, np.linspace(0, 1, count + 1))
    index = np.where(np.isfinite(values), np.digitize(values, edges[1:-1]), -1)
    return [
        ({"low": low, "high": high, "centre": float(np.median(values[members]))}, members)
        for number, (low, high) in enumerate(pairwise(edges.tolist()))
        if (members := index == number).any()
    ]


def bootstrap_rms(errors: Sequence[Floats], samples: int, seed: int) -> Floats:
    """Return (samples, len(errors)) rms values. Each resampling picks the same galaxies in all."""
    squares = np.square(np.stack(errors), dtype=np.float64)
    rng, count = np.random.default_rng(seed), squares.shape[1]
    draws = (squares[:, rng.integers(count, size=count)].mean(axis=1) for _ in range(samples))
    values: Floats = np.sqrt(list(draws))
    return values
