"""The networks' inputs: a magnitude, the colours, and the colours' offsets from the ridge line.

A cluster's sequence is narrow where stars are bright and broad where they are faint. Measured
from its ridge, in units of its local width, it has the same shape all along, so the many faint
members teach the networks about the few bright ones. The ridge comes from the candidates alone.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.catalog.stars import Stars

# Over 8 magnitudes, four to the narrowest window, so the nearest knot serves without interpolation.
_KNOTS = 160
# Narrow enough to follow the turn-off. It widens where members are few, until they fix a line.
_LEAST_WINDOW_MAG = 0.2
_LEAST_WINDOW_MEMBERS = 20
# About a survey's calibration error: no sequence is measured to be narrower.
_LEAST_WIDTH_MAG = 0.01
# Very heavy tails, so that contaminants and other branches hardly pull the ridge.
_STUDENT_FREEDOM = 2
# Offsets are linear within this many widths of the ridge, and logarithmic beyond.
_OFFSET_SOFTENING = 4.0


def has_bands(stars: Stars, bands: tuple[str, ...]) -> Bools:
    present: Bools = np.logical_and.reduce([np.isfinite(stars.mag(band)) for band in bands])
    return present


def photometry(stars: Stars, bands: tuple[str, ...], reference_band: str) -> Floats:
    """Return one magnitude and the colours of neighbouring bands, as (features, stars)."""
    mags = np.stack([stars.mag(band) for band in bands])
    return np.vstack([stars.mag(reference_band), mags[:-1] - mags[1:]])


@dataclass(frozen=True)
class Ridge:
    magnitudes: Floats
    """Evenly spaced."""
    centres: Floats
    widths: Floats
    """Both shaped (colours, magnitudes)."""

    @classmethod
    def fit(cls, values: Floats, membership: Floats) -> Self:
        """Fit straight lines, robustly, in a window that slides along the magnitudes."""
        magnitude, colours = values[0].astype(float), values[1:].astype(float)
        knots = np.linspace(magnitude.min(), magnitude.max() + 1e-3, _KNOTS)
        offsets = magnitude - knots[:, np.newaxis]
        order = np.argsort(np.abs(offsets), axis=1)
        enough = np.cumsum(membership[order], axis=1) >= min(
            _LEAST_WINDOW_MEMBERS, membership.sum() / 2
        )
        reach = np.abs(magnitude[order[np.arange(_KNOTS), enough.argmax(axis=1)]] - knots)
        window = np.maximum(reach, _LEAST_WINDOW_MAG)[:, np.newaxis]
        weights = prior = membership * np.exp(-0.5 * (offsets / window) ** 2)
        design = np.stack([np.ones_like(offsets), offsets], axis=1)
        for _ in range(10):
            weighted = design * weights[:, np.newaxis]
            normal = weighted @ design.transpose(0, 2, 1) + np.diag([1e-9, 0.01])
            lines = np.linalg.solve(normal, weighted @ colours.T).transpose(0, 2, 1)
            squares = np.square(colours - lines @ design)
            variances = squares @ weights[..., np.newaxis] / normal[:, :1, :1] + _LEAST_WIDTH_MAG**2
            distances = (squares / variances).sum(axis=1)
            weights = prior * (_STUDENT_FREEDOM + len(colours)) / (_STUDENT_FREEDOM + distances)
        table = knots, lines[..., 0].T, np.sqrt(variances[..., 0].T)
        return cls(*(each.astype(np.float32) for each in table))

    def inputs(self, values: Floats) -> Floats:
        """Append the offsets to `photometry`, and return them as (stars, features)."""
        place = (values[0] - self.magnitudes[0]) / (self.magnitudes[1] - self.magnitudes[0])
        knot = np.rint(place).astype(np.intp)
        offsets = values[1:] - self.centres.take(knot, axis=1, mode="clip")
        offsets /= self.widths.take(knot, axis=1, mode="clip") * _OFFSET_SOFTENING
        # This is arcsinh, which NumPy itself computes several times more slowly.
        softened = np.log(np.abs(offsets) + np.sqrt(offsets * offsets + 1))
        return np.vstack([values, np.copysign(softened, offsets)]).T
