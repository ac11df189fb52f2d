"""Sky images as FITS files."""

from dataclasses import dataclass

import numpy as np
from astropy.io import fits

from skysieve.arrays import Floats
from skysieve.errors import InputError
from skysieve.sky.grid import Grid
from skysieve.storage import PathLike


@dataclass(frozen=True)
class SkyImage:
    grid: Grid
    values: Floats
    quantity: str
    unit: str = ""

    def save(self, path: PathLike, simulated: bool) -> None:
        header = fits.Header(self.grid.wcs_cards())
        header["BUNIT"] = self.unit
        header["BTYPE"] = self.quantity
        header["SIMULATE"] = (simulated, "made from simulated data")
        fits.writeto(path, self.values.astype(np.float32), header, overwrite=True)


def read_sky_image(path: PathLike) -> tuple[Grid, Floats]:
    """Read what `SkyImage.save` wrote."""
    image, header = fits.getdata(path, header=True, memmap=False)
    west, south = (round(header[f"CRPIX{axis}"] - 0.5) for axis in (1, 2))
    centre = header["CRVAL1"], header["CRVAL2"]
    rows, columns = image.shape
    return Grid(*centre, header["CDELT1"], west, south, columns, rows), image.astype(float)


def sample_mask(path: PathLike, grid: Grid) -> Floats:
    """Return a user's FITS mask at each pixel centre: 1 if usable, else 0."""
    from astropy.coordinates import SkyCoord  # Slow to import, and only masks need these.
    from astropy.wcs import WCS

    image, header = fits.getdata(path, header=True, memmap=False)
    wcs = WCS(header, fix=False)
    if image.ndim != 2 or not wcs.has_celestial:
        raise InputError(f"tails.footprint.mask: {path} must be a 2-D image with a celestial WCS.")

    usable = np.zeros(grid.shape)
    x, y = grid.centres()
    for start in range(0, grid.rows, 256):
        sky = SkyCoord(*grid.projection.to_sky(x, y[start : start + 256]), unit="deg")
        column, row = (np.nan_to_num(np.rint(a), nan=-1) for a in wcs.world_to_pixel(sky))
        inside = (row >= 0) & (row < image.shape[0]) & (column >= 0) & (column < image.shape[1])
        values = image[row[inside].astype(int), column[inside].astype(int)]
        usable[start : start + 256][inside] = values > 0
    return usable
