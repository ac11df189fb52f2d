"""HATS: a folder of Parquet files, one for each HEALPix pixel, with pixels of mixed sizes."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.errors import InputError
from skysieve.sky.projection import separation_deg
from skysieve.sky.regions import Box, Cone

_CATALOG_PROPERTIES = ("hats.properties", "properties")
_COLLECTION_PROPERTIES = "collection.properties"
# No point of a pixel of order 0 is farther than this from its centre. Each order halves it.
_PIXEL_REACH_DEG = 62.0
# Pixels of this order are 3" wide. One that may still touch the field is taken to.
_FINEST_ORDER = 16


def is_hats_folder(folder: Path) -> bool:
    names = (*_CATALOG_PROPERTIES, _COLLECTION_PROPERTIES)
    return any((folder / name).is_file() for name in names)


def _properties(folder: Path, names: Sequence[str] = _CATALOG_PROPERTIES) -> dict[str, str]:
    """Read the first of these files of Java properties that the folder has."""
    files = [folder / name for name in names if (folder / name).is_file()]
    text = files[0].read_text("utf-8", "replace") if files else ""
    pairs = re.findall(r"^[ \t]*(\w+)[ \t]*[=:](.*)$", text, re.MULTILINE)
    return {key: re.sub(r"\\(.)", r"\1", value).strip() for key, value in pairs}


def position_columns(path: str) -> dict[str, str]:
    """Return the RA and Dec columns that a partition's catalogue names, if it is one."""
    datasets = (up.parent for up in Path(path).absolute().parents if up.name.startswith("Norder="))
    properties = next((_properties(dataset.parent) for dataset in datasets), {})
    return {r: properties[f"hats_col_{r}"] for r in ("ra", "dec") if f"hats_col_{r}" in properties}


def partition_files(folder: Path, key: str, field: Sequence[Box | Cone]) -> list[str]:
    """Return the files of the partitions that touch `field`, or of all if that is empty."""
    if primary := _properties(folder, [_COLLECTION_PROPERTIES]).get("hats_primary_table_url"):
        folder /= primary if (folder / primary).is_dir() else Path(primary).name
    properties = _properties(folder)
    if (kind := properties.get("dataproduct_type", "object")) not in ("object", "source"):
        raise InputError(f"{key}: {folder} is a HATS {kind}. Name the catalogue that it serves.")
    stored = _stored_partitions(folder, properties.get("hats_npix_suffix", ".parquet"))
    pixels = sorted(stored.keys() | _listed_pixels(folder))
    if not pixels:
        raise InputError(f"{key}: {folder} has no HATS partitions in dataset/Norder=*/Dir=*/.")
    if field:
        touched = _touches(pixels, field)
        if not touched.any():
            raise InputError(
                f"{key}: none of the {len(pixels):,} partitions of {folder} touches the field. "
                "Check the position, and that the catalogue covers it."
            )
        pixels = [pixel for pixel, is_touched in zip(pixels, touched, strict=True) if is_touched]
    if absent := [pixel for pixel in pixels if not stored.get(pixel)]:
        raise InputError(
            f"{key}: {folder} lacks {len(absent):,} of the partitions that are needed, such as "
            f"Norder={absent[0][0]}, Npix={absent[0][1]}. Copy or download them."
        )
    return [str(file) for pixel in pixels for file in stored[pixel]]


def _stored_partitions(folder: Path, suffix: str) -> dict[tuple[int, int], list[Path]]:
    stored = {}
    for entry in folder.glob("dataset/Norder=*/Dir=*/Npix=*"):
        ending = "" if entry.is_dir() else re.escape(suffix)
        if match := re.search(rf"Norder=(\d+)/Dir=\d+/Npix=(\d+){ending}$", entry.as_posix()):
            files = sorted(entry.iterdir()) if entry.is_dir() else [entry]
            # Writers leave checksums and markers beside the data, under such names.
            stored[int(match[1]), int(match[2])] = [f for f in files if f.name[0] not in "._"]
    return stored


def _listed_pixels(folder: Path) -> set[tuple[int, int]]:
    listing = folder / "partition_info.csv"
    lines = listing.read_text("utf-8-sig").splitlines() if listing.is_file() else []
    try:
        return {(int(row["Norder"]), int(row["Npix"])) for row in csv.DictReader(lines)}
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{listing} is damaged: each row needs a Norder and an Npix.") from None


def _touches(partitions: Sequence[tuple[int, int]], field: Sequence[Box | Cone]) -> Bools:
    """Return which pixels overlap the field, by splitting those that are too near to tell."""
    from astropy_healpix import healpix_to_lonlat

    orders, pixels = np.array(partitions).T
    touched, owners = np.zeros(len(pixels), bool), np.arange(len(pixels))
    while len(owners):
        ra, dec = (angle.deg for angle in healpix_to_lonlat(pixels, 2**orders, order="nested"))
        gap = np.min([_gap_deg(shape, ra, dec) for shape in field], axis=0)
        near = gap <= _PIXEL_REACH_DEG / 2.0**orders
        touched[owners[(gap <= 0) | (near & (orders >= _FINEST_ORDER))]] = True
        unsure = near & ~touched[owners]
        owners, orders = np.repeat(owners[unsure], 4), np.repeat(orders[unsure] + 1, 4)
        pixels = (4 * pixels[unsure, None] + np.arange(4)).ravel()
    return touched


def _gap_deg(shape: Box | Cone, ra: Floats, dec: Floats) -> Floats:
    """Return at most the distance to the shape, which is positive only outside it."""
    if isinstance(shape, Cone):
        return separation_deg(shape.ra, shape.dec, ra, dec) - shape.radius_deg
    east = (ra - shape.west) % 360
    beside = np.radians(np.clip(np.minimum(east - shape.width, 360 - east), 0, 90))
    to_meridian = np.degrees(np.arcsin(np.sin(beside) * np.cos(np.radians(dec))))
    return np.asarray(np.max([to_meridian, shape.south - dec, dec - shape.north], axis=0))
