"""Smoothing that respects holes and edges."""

import numpy as np
from scipy import ndimage

from skysieve.arrays import Floats


def gaussian(image: Floats, sigma_pixels: float) -> Floats:
    """Convolve with a Gaussian of unit sum. There is nothing beyond the edges."""
    smoothed: Floats = ndimage.gaussian_filter(image, sigma_pixels, output=float, mode="constant")
    return smoothed


def ratio(numerator: Floats, denominator: Floats, otherwise: float = np.nan) -> Floats:
    """Divide where the denominator is positive."""
    result = np.full(
        np.broadcast_shapes(np.shape(numerator), np.shape(denominator)), float(otherwise)
    )
    np.divide(numerator, denominator, out=result, where=denominator > 0)
    return result


def weighted_gaussian(values: Floats, weights: Floats, sigma_pixels: float) -> Floats:
    """Return the local weighted mean. Values of zero weight, even NaN, have no effect."""
    weighted = np.where(weights > 0, values, 0) * weights
    return ratio(gaussian(weighted, sigma_pixels), gaussian(weights, sigma_pixels))


def _bell(source: Floats, target: Floats, sigma: float, power: int) -> Floats:
    offset = (source[np.newaxis, :] - target[:, np.newaxis]) / sigma
    # The wide, faint second term carries the fit across holes of any size.
    kernel: Floats = (np.exp(-(offset**2) / 2) + 1e-6 / (1 + offset**4)) * offset**power
    return kernel


def local_plane(totals: Floats, exposure: Floats, sigma_pixels: float) -> Floats:
    """Fit totals / exposure with a plane under a Gaussian window around each pixel.

    Unlike a local mean, a plane follows a gradient right up to an edge or a hole.
    """
    pixels = [np.arange(size, dtype=float) for size in totals.shape]
    # The fit is smooth, so it is solved on sparse nodes and interpolated.
    nodes = [np.linspace(0, len(p), int(3 * len(p) / sigma_pixels) + 2) - 0.5 for p in pixels]
    down, across = (
        [_bell(axis, at, sigma_pixels, power) for power in range(3)]
        for axis, at in zip(pixels, nodes, strict=True)
    )
    terms = ((0, 0), (1, 0), (0, 1))
    exposed, summed = [k @ exposure for k in down], [k @ totals for k in down[:2]]
    normal = np.array([[exposed[i + k] @ across[j + m].T for k, m in terms] for i, j in terms])
    right = np.array([summed[i] @ across[j].T for i, j in terms])
    mean = right[0] / normal[0, 0]
    # A little ridge keeps the slope finite where the data lie in a thin strip.
    normal[[1, 2], [1, 2]] += 0.02 * normal[0, 0]
    plane = np.linalg.solve(normal.transpose(2, 3, 0, 1), right.transpose(1, 2, 0)[..., np.newaxis])
    fitted = np.clip(plane[..., 0, 0], mean / 2, mean * 2)
    to_rows, to_columns = (
        np.maximum(1 - np.abs(axis[:, np.newaxis] - at) / (at[1] - at[0]), 0)
        for axis, at in zip(pixels, nodes, strict=True)
    )
    image: Floats = to_rows @ fitted @ to_columns.T
    return image
