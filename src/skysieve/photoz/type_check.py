"""Whether two populations in observed colours are galaxy types at all."""

import numpy as np

from skysieve.arrays import Floats

_MOST_SLICES, _FEWEST_PER_SLICE = 20, 50
# Redshift explains about a tenth of the types in SDSS's main sample, and over 70% in deeper ones.
_MOST_EXPLAINED = 0.3
# A broad band is about 0.25 wide in log wavelength. The main sample spans 0.15 in ln(1 + z).
_WIDEST_LOG_SPAN = 0.35
# Two populations that are closer than this, in units of their scatter, make a single peak.
_LEAST_SEPARATION = 1.5


def why_not_types(p_early: Floats, redness: Floats, z_spec: Floats) -> str | None:
    """Return the reason to give no types, or None. Real types differ at a fixed redshift."""
    known = np.isfinite(p_early) & np.isfinite(redness)
    order = np.flatnonzero(known)[np.argsort(z_spec[known], kind="stable")]
    slices = np.array_split(order, np.clip(len(order) // _FEWEST_PER_SLICE, 1, _MOST_SLICES))
    membership, colours = (
        np.concatenate([values[rows] - values[rows].mean() for rows in slices])
        for values in (p_early, np.clip(redness, *np.quantile(redness[known], [0.01, 0.99])))
    )
    early = p_early[order]
    if min(early.sum(), (1 - early).sum()) < 1 or not early.var():
        return "the colours show one population only"
    if (explained := 1 - membership.var() / early.var()) > _MOST_EXPLAINED:
        return (
            "the two populations in observed colours divide near galaxies from far ones, and not "
            f"early from late: redshift alone explains {explained:.0%} of who belongs to which"
        )
    low, high = np.quantile(z_spec[known], [0.05, 0.95])
    if np.log1p(high) - np.log1p(low) > _WIDEST_LOG_SPAN:
        return (
            f"from redshift {low:.2f} to {high:.2f} the 4000 A break passes through several bands, "
            "so that one colour does not mean one type"
        )
    means = [np.average(colours, weights=share) for share in (early, 1 - early)]
    scatter = np.sqrt(
        np.mean(early * (colours - means[0]) ** 2 + (1 - early) * (colours - means[1]) ** 2)
    )
    if means[0] - means[1] < _LEAST_SEPARATION * scatter:
        return (
            "at one redshift the two populations are not a red one and a blue one: their colours "
            f"differ by only {(means[0] - means[1]) / scatter:.1f} times their scatter"
        )
    return None
