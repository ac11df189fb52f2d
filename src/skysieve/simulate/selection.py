"""From a simulated catalogue straight to the library's `Stars`, without files or a workflow."""

import numpy as np
import pyarrow as pa

from skysieve.arrays import Ints
from skysieve.catalog.stars import Stars
from skysieve.simulate.photometry import BANDS, EXTINCTION, R_BAND, R_RANGE
from skysieve.simulate.sources import MISSING, POINT_SOURCE_LIMIT


def point_sources(catalog: pa.Table) -> tuple[Stars, Ints]:
    """Return the dereddened stars that pass the paper's cuts, and their row numbers."""
    observed, extinction = (
        np.column_stack([catalog[f"{name}_{band}"].to_numpy() for band in BANDS])
        for name in ("psfMag", "extinction")
    )
    mags = np.where(observed == MISSING, np.nan, observed - extinction)
    r, extent = mags[:, R_BAND], observed[:, R_BAND] - catalog["expMag_r"].to_numpy()
    rows = np.flatnonzero((extent < POINT_SOURCE_LIMIT) & (r >= R_RANGE[0]) & (r <= R_RANGE[1]))
    ra, dec = catalog["ra"].to_numpy(), catalog["dec"].to_numpy()
    return Stars(BANDS, ra, dec, mags, r, extinction[:, R_BAND] / EXTINCTION[R_BAND])[rows], rows
