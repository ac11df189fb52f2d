"""The summary of the paper's measurements."""

from typing import Any

import numpy as np

from skysieve.tails.paper.maps import PaperMap
from skysieve.tails.paper.outline import Outline
from skysieve.tails.paper.profiles import field_density_deg2

CAUTION = (
    "These are the extents of a contour, not detections: a contour this low also encloses noise. "
    "summary.json lists the tails that pass a calibrated test."
)


def summarise(sky: PaperMap, outline: Outline) -> dict[str, Any]:
    """`sky` is the map against the whole field's background."""
    x, y = (axis[outline.region] for axis in np.broadcast_arrays(*sky.grid.centres()))
    ra, dec = sky.grid.projection.to_sky(x, y)
    east = (ra - sky.grid.ra + 180) % 360 - 180
    return {
        "caution": CAUTION,
        "smoothing_arcmin": sky.smoothing_arcmin,
        "background": sky.background,
        "region": {
            "ra": (sky.grid.ra + np.array([east.min(), east.max()])) % 360,
            "dec": [dec.min(), dec.max()],
        },
        **outline.describe(),
        "field_surface_density_deg2": field_density_deg2(outline),
    }
