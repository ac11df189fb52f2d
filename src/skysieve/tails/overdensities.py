"""Compact overdensities other than the cluster, such as M5 beside Palomar 5."""

import numpy as np
from scipy import ndimage

from skysieve.arrays import Bools, Floats
from skysieve.sky.footprint import Overdensity
from skysieve.sky.grid import Grid
from skysieve.sky.smoothing import gaussian, ratio

# About the size of a cluster's core, and narrower than a tail.
_KERNEL_DEG = 0.05
# In a rich field even slight unevenness is significant, so a peak must also be this far above it.
_LEAST_CONTRAST = 0.5
# Wider than nearly any globular cluster. What is larger is left to the background.
_LARGEST_RADIUS_DEG = 1.5
# A clump in a tail is spared: the excess around it has a large, clear quadrupole.
_MOST_ELONGATION, _ELONGATION_SIGMA = 0.25, 3.5
# The weighted maps see a cluster's outskirts farther out than plain counts do.
_MASKED_RADII = 1.5


def fading_radius_deg(edges_deg: Floats, counts: Floats, expected: Floats) -> float:
    """Return the radius, beyond the peak of a radial profile, at which it meets the field."""
    excess = counts - expected
    noise = np.sqrt(np.maximum(expected, 1))
    # Faded means within the noise, or within the field's own unevenness of 5%.
    faded = (expected > 3) & ((excess < 1.5 * noise) | (excess < 0.05 * expected))
    faded[: np.argmax(excess / noise) + 1] = False
    return float(edges_deg[np.argmax(faded) + 1] if faded.any() else edges_deg[-1])


def find_overdensities(
    grid: Grid, counts: Floats, expected: Floats, skip_radius_deg: float, least_sigma: float
) -> tuple[tuple[Overdensity, ...], Bools]:
    """Return the overdensities beyond `skip_radius_deg`, and the mask of their pixels."""
    sigma = _KERNEL_DEG / grid.pixel_deg
    seen, due = gaussian(counts, sigma), gaussian(expected, sigma)
    # The square root makes Poisson noise nearly Gaussian, even for few stars.
    significance = 2 * np.sqrt(4 * np.pi * sigma**2) * (np.sqrt(seen) - np.sqrt(due))
    raised = (significance > least_sigma) & (seen > (1 + _LEAST_CONTRAST) * due)
    labels, count = ndimage.label(ndimage.binary_dilation(raised, iterations=2))
    x, y = np.broadcast_arrays(*grid.centres())
    masked = np.zeros(grid.shape, bool)
    found = []
    reach = int(2 * _LARGEST_RADIUS_DEG / grid.pixel_deg)
    excess = np.where(raised, seen - due, 0)
    strengths = ndimage.sum_labels(excess, labels, np.arange(1, count + 1))
    centres = ndimage.center_of_mass(excess, labels, np.argsort(-strengths) + 1) if count else []
    for row, column in centres:
        x0 = x[0, 0] + column * grid.pixel_deg
        y0 = y[0, 0] + row * grid.pixel_deg
        if np.hypot(x0, y0) < skip_radius_deg or masked[round(row), round(column)]:
            continue
        box = tuple(slice(max(round(c) - reach, 0), round(c) + reach) for c in (row, column))
        dx, dy = x[box] - x0, y[box] - y0
        outside_cluster = np.hypot(x[box], y[box]) > skip_radius_deg
        radius, stars = _extent(
            dx, dy, counts[box] * outside_cluster, expected[box] * outside_cluster, grid.pixel_deg
        )
        if stars:
            masked[box] |= np.hypot(dx, dy) < radius
            ra, dec = grid.projection.to_sky(x0, y0)
            found.append(Overdensity(float(ra), float(dec), radius, stars))
    return tuple(found), masked


def _extent(
    dx: Floats, dy: Floats, counts: Floats, expected: Floats, pixel_deg: float
) -> tuple[float, float]:
    """Return the radius to mask and the excess inside it, which is 0 unless it is compact."""
    distance = np.hypot(dx, dy)
    edges = np.arange(0, _LARGEST_RADIUS_DEG, 1.5 * pixel_deg)
    seen, due = (np.histogram(distance, edges, weights=image)[0] for image in (counts, expected))
    radius = fading_radius_deg(edges, seen, due)
    stars = float(np.sum((counts - expected)[distance < radius]))
    # What a round object would give, so that holes and edges do not look like elongation.
    round_model = expected * np.append(ratio(seen, due, 1), 1)[np.digitize(distance, edges) - 1]
    # A tail runs on past the place where it fades in these rings, and a cluster does not.
    around = (distance > 2 * pixel_deg) & (distance < max(_MASKED_RADII * radius, 0.5))
    stretch = np.abs(np.sum(((counts - round_model) * np.exp(2j * np.arctan2(dy, dx)))[around]))
    noise = np.sqrt(round_model[around].sum() / 2)
    if stretch > max(_ELONGATION_SIGMA * noise, _MOST_ELONGATION * stars + 1.5 * noise):
        return radius, 0
    return _MASKED_RADII * radius, max(stars, 0)
