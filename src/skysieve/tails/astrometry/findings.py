"""What is reported of a cluster's astrometry, and the stars that its figures show."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.stars import Stars
from skysieve.config.tails import MemberSettings
from skysieve.storage import Record
from skysieve.tails.astrometry.measurements import has_motion
from skysieve.tails.astrometry.model import MovingCluster

# More points would only fill a panel, and slow its drawing.
_MOST_SHOWN = 12_000


def describe_astrometry(moving: MovingCluster, settings: MemberSettings) -> dict[str, Any]:
    """Return summary.json's `astrometry`, in mas and mas/yr."""
    motion, floor = moving.motion, settings.systematic_motion_mas_yr
    means = motion.mean - [0, 0, 0, settings.parallax_zero_point_mas]
    found: dict[str, Any] = {}
    for name, place, systematic in (
        ("pmra", 0, floor),
        ("pmdec", 1, floor),
        ("parallax", 3, settings.systematic_parallax_mas),
    ):
        error = moving.mean_errors[place]
        values = means[place], np.hypot(error, systematic), error
        measured = name != "parallax" or moving.has_parallax
        for suffix, value in zip(("", "_error", "_statistical_error"), values, strict=True):
            found[name + suffix] = value if measured else None

    # Systematic errors vary across a cluster, and add to its dispersion.
    squared, error = motion.spreads[0], np.hypot(moving.squared_dispersion_error, floor**2)
    has_errors, resolved = np.isfinite(error), squared > 2 * error
    return found | {
        "parallax_zero_point": settings.parallax_zero_point_mas if moving.has_parallax else None,
        "dispersion": np.sqrt(squared) if resolved else None,
        "dispersion_error": error / (2 * np.sqrt(squared)) if resolved else None,
        "dispersion_upper_limit": np.sqrt(squared + 2 * error)
        if has_errors and not resolved
        else None,
        "error_factor_centre": np.sqrt(motion.spreads[2]) if has_errors else None,
        "error_factor_outskirts": np.sqrt(motion.spreads[3]) if has_errors else None,
    }


@dataclass(frozen=True)
class ShownStars(Record):
    """A fair draw of the stars around the cluster that have motions."""

    pmra: Floats
    pmdec: Floats
    parallax: Floats
    """As in the catalogue."""
    magnitude: Floats
    band: str
    membership: Floats

    @classmethod
    def of(cls, near: Stars, membership: Floats) -> Self:
        """Members and others are drawn apart, so that neither can crowd the other out."""
        moving, member = has_motion(near), membership >= 0.5
        rows = np.concatenate(
            [np.flatnonzero(moving & each)[: _MOST_SHOWN // 2] for each in (member, ~member)]
        )
        stars = near[rows]
        pmra, pmdec, parallax = map(stars.extra, ("pmra", "pmdec", "parallax"))
        return cls(pmra, pmdec, parallax, stars.cut_mag, near.reference_band, membership[rows])
