"""The covered sky, inferred from where a catalogue has stars."""

import numpy as np
from scipy import ndimage

from skysieve.arrays import Bools, Floats


def _dilate(image: Bools, side: int, outside: bool) -> Bools:
    dilated: Bools = ndimage.maximum_filter(image, side, mode="constant", cval=outside)
    return dilated


def find_footprint(occupied: Bools, stars_per_pixel: Floats, hole_stars: float) -> Bools:
    """Return the covered pixels. A hole is an empty square that should hold `hole_stars`.

    The pixels that touch a hole are left out too. Their stars are what stopped the hole from
    growing, so counting them would raise the density along every edge.
    """
    least = np.sqrt(hole_stars / np.maximum(stars_per_pixel, 1e-9), dtype=np.float32)
    holes = np.zeros_like(occupied)
    side, widest = 1, min(float(least.max()), max(occupied.shape))
    while True:
        if (centres := least <= side).any():
            # The margin lets a square hang over the image's edge.
            centres = np.pad(centres, side, mode="edge")
            centres &= ~_dilate(np.pad(occupied, side), side, outside=False)
            holes |= _dilate(centres, side, outside=False)[side:-side, side:-side]
        if side >= widest:
            return ~_dilate(holes, 3, outside=True)
        side += 2 * max(1, side // 6)
