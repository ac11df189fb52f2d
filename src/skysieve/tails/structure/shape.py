"""A cluster's ellipticity, from how its stars are shared among the sectors of each annulus."""

import numpy as np

from skysieve.arrays import Floats
from skysieve.tails.king.counts import SECTOR_ANGLES
from skysieve.tails.king.fit import Annuli, error_inflation
from skysieve.tails.king.profile import RadialProfile
from skysieve.tails.king_result import KingModel, Measured

# Noise stretches any cluster a little. A round one reaches this once in 90 times.
_LEAST_SIGMA = 3
# Farther out than this share of the fitted stars, tails and neighbours would set the shape.
_INNER_SHARE = 0.95
_ROUND = "The cluster is as round as these stars can show."


def measure_shape(profile: RadialProfile, model: KingModel) -> tuple[Measured, Measured]:
    """Return 1 - b/a, and the long axis's angle in degrees east of north.

    Each annulus keeps its own total, so a radial profile that fits poorly does little harm.
    """
    annuli = profile.whole(profile.annuli)
    within = np.cumsum(annuli.expected(model._replace(background=0, tails=0)))
    annuli = annuli[: np.searchsorted(within, _INNER_SHARE * within.max(initial=0)) + 1]
    stars, sky = profile.counted.sectors(annuli)
    if not stars.any():
        return (Measured(reason="Too little of the cluster is complete to show its shape."),) * 2

    stretch, seen = np.zeros(2), sky > 0
    for _ in range(8):  # Fisher scoring, which has settled after three or four rounds.
        expected, *nudged = (
            _expected(annuli, model, stars, sky, stretch + step)[seen] + 1e-9
            for step in 1e-4 * np.eye(3, 2, -1)
        )
        slopes = (np.array(nudged) - expected) / 1e-4
        information = slopes / expected @ slopes.T + 1e-6 * np.eye(2)
        change = np.linalg.solve(information, slopes @ (stars[seen] / expected - 1))
        stretch = np.clip(stretch + change, -2, 2)
    # Patchy dust or depth scatters the sectors' totals by more than chance.
    totals = _expected(annuli, model, stars, sky, stretch).sum(axis=0)
    squares = np.sum((stars.sum(axis=0) - totals) ** 2 / (totals + 1e-9))
    inflation = error_inflation(squares, max(int(np.sum(totals > 0)) - 3, 1))
    size = float(np.hypot(*stretch))
    along = stretch / size if size else np.array([1, 0])
    error, turn = (
        inflation * float(np.sqrt(axis @ np.linalg.solve(information, axis)))
        for axis in (along, along[::-1] * [-1, 1])
    )
    if size < _LEAST_SIGMA * error:
        limit = float(-np.expm1(-size - 2 * error))
        return Measured(upper_limit=limit, reason=_ROUND), Measured(reason=_ROUND)
    # Noise across the stretch adds to its size, on average.
    low, best, high = -np.expm1(turn**2 / (2 * size) - size - error * np.array([-1, 0, 1]))
    angle = float(np.degrees(np.arctan2(stretch[1], stretch[0]) / 2) % 180)
    doubt = float(np.degrees(turn / size / 2))
    return Measured(best, (low, high)), Measured(angle, (angle - doubt, angle + doubt))


def _expected(
    annuli: Annuli, model: KingModel, stars: Floats, sky: Floats, stretch: Floats
) -> Floats:
    """`stretch` is ln(a/b) times the cosine and sine of twice the long axis's angle."""
    size = np.hypot(*stretch) + 1e-12
    toward = stretch @ [np.cos(2 * SECTOR_ANGLES), np.sin(2 * SECTOR_ANGLES)] / size
    scale = np.sqrt(np.cosh(size) - np.sinh(size) * toward)[:, np.newaxis]
    radii = annuli.ring_radii[:, np.newaxis, :]
    density = (model.cluster(radii * scale) + model.surroundings(radii)).mean(axis=2)
    # A stray star beyond the model's edge must not rule the fit.
    density = sky * (density + 0.02 * density.mean(axis=1, keepdims=True) + 1e-12)
    return np.asarray(density * (stars.sum(axis=1) / (density.sum(axis=1) + 1e-30))[:, np.newaxis])
