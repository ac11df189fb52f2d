"""E(B-V) from a dust map on disk: a HEALPix table, or images such as the SFD pair."""

import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.wcs import WCS
from astropy_healpix import HEALPix, npix_to_nside
from scipy.ndimage import map_coordinates

from skysieve.arrays import Floats
from skysieve.catalog.files import expand_paths
from skysieve.errors import InputError

Layer = Callable[[SkyCoord], Floats]
_FRAMES = {"G": "galactic", "C": "icrs", "E": None, "Q": "icrs"}


def _healpix_layer(path: str, table: fits.BinTableHDU) -> Layer:
    names = {name.upper(): name for name in table.columns.names}
    system = str(table.header.get("COORDSYS", "")).upper()
    frame = "icrs" if system.startswith("EQ") else _FRAMES.get(system[:1])
    ordering = str(table.header.get("ORDERING", "")).lower()
    if not frame or ordering not in ("ring", "nested") or (len(names) > 1 and "EBV" not in names):
        raise InputError(
            f"photometry.dust_map: {path} must be a HEALPix map with ORDERING, a Galactic or "
            "equatorial COORDSYS, and either one column or one named EBV."
        )
    values = np.ravel(table.data[names.get("EBV", 0)]).astype(np.float32)
    values[values < -1] = np.nan
    pixels = HEALPix(npix_to_nside(len(values)), ordering, frame)
    return lambda sky: np.asarray(pixels.interpolate_bilinear_skycoord(sky, values))


def _image_layer(path: str, image: Any) -> Layer:
    wcs, values = WCS(image.header), image.data.astype(np.float32)
    if not wcs.has_celestial or values.ndim != 2:
        raise InputError(f"photometry.dust_map: {path} is not a 2-D image with a celestial WCS.")
    # Each of the SFD pair is valid in its own hemisphere only.
    hemisphere = image.header.get("LAM_NSGP", 0)

    def look_up(sky: SkyCoord) -> Floats:
        pixel = np.array(wcs.world_to_pixel(sky))[::-1]
        covered = ((pixel >= -0.5) & (pixel <= np.array(values.shape)[:, None] - 0.5)).all(axis=0)
        if hemisphere:
            covered &= hemisphere * sky.galactic.b.deg >= 0
        found = map_coordinates(values, np.nan_to_num(pixel), order=1, mode="nearest")
        return np.where(covered, found, np.nan)

    return look_up


@lru_cache(maxsize=1)
def _layers(pattern: str) -> list[Layer]:
    layers = []
    for path in expand_paths([pattern], "photometry.dust_map"):
        try:
            with warnings.catch_warnings(action="ignore"), fits.open(path) as hdus:
                hdu = next(hdu for hdu in hdus if hdu.data is not None)
                is_table = isinstance(hdu, fits.BinTableHDU)
                layers.append((_healpix_layer if is_table else _image_layer)(path, hdu))
        except InputError:
            raise
        # Astropy reports data that are cut short as a TypeError.
        except (OSError, EOFError, TypeError, ValueError, StopIteration) as error:
            raise InputError(
                f"photometry.dust_map: {path} is cut short, or is not a FITS map ({error}). "
                "Copy or download it again."
            ) from None
    return layers


def look_up_ebv(pattern: str, ra: Floats, dec: Floats) -> Floats:
    """Interpolate the map at each position. NaN where it has no value."""
    ebv = np.full(len(ra), np.nan, np.float32)
    for layer in _layers(pattern):
        if (todo := np.isnan(ebv) & np.isfinite(ra + dec)).any():
            ebv[todo] = layer(SkyCoord(ra[todo] * units.deg, dec[todo] * units.deg))
    return ebv
