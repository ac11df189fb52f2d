"""Choosing a file's reader by its content, whatever its name."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

from skysieve.catalog.formats.base import TableFile, open_bytes
from skysieve.catalog.formats.ecsv import open_ecsv
from skysieve.catalog.formats.parquet import open_parquet
from skysieve.catalog.formats.serialized import with_masks
from skysieve.catalog.formats.text import open_text
from skysieve.errors import InputError

_HEAD_BYTES = 1 << 17
# UTF-16 and binary files have a zero byte this early, and a header never does.
_FIRST_NAMES_BYTES = 16
# SExtractor numbers and names one column on each line, and the rows follow at once.
_SEXTRACTOR_HEADER = re.compile(rb"# +1 \w.*\n(# +\d+ \w.*\n)+ *[-+]?\d")
_MRT_HEADER = re.compile(rb"^\s*Byte-by-byte Description of file", re.MULTILINE)
# Without keywords, an IPAC table opens with up to four lines between bars, above rows without any.
_IPAC_HEADER = re.compile(rb"(\|.*\n){1,4} [^|\n]*\n")


@contextmanager
def reading(path: str) -> Iterator[None]:
    """Name the file when a library cannot read it."""
    try:
        yield
    except (OSError, EOFError, pa.ArrowInvalid) as error:
        raise InputError(
            f"{path} cannot be read: {str(error)[:300].rstrip('.')}. "
            "If it is damaged or cut short, copy or download it again."
        ) from None


def open_table(path: str) -> TableFile:
    return with_masks(_open_as_stored(path))


def _open_as_stored(path: str) -> TableFile:
    with open_bytes(path) as stream:
        head = re.sub(rb"\r\n?", b"\n", stream.read(_HEAD_BYTES))
    start = head[:2000].lstrip(b"\xef\xbb\xbf \t\r\n")
    if head.startswith(b"PAR1"):
        return open_parquet(path)
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a spreadsheet or a zip archive. Save it as CSV, or unpack it.")
    if start.lower().startswith((b"<!doctype html", b"<html")):
        raise InputError(f"{path} is a web page, not a table. Download the catalogue again.")
    if start.startswith(b"# %ECSV"):
        return open_ecsv(path)
    # h5py and astropy are slow to import, and only these formats need them.
    if head.startswith(b"\x89HDF"):
        from skysieve.catalog.formats.hdf5 import open_hdf5

        return open_hdf5(path)
    if head.startswith(b"SIMPLE  ="):
        from skysieve.catalog.formats.fits import open_fits

        if table := open_fits(path):
            return table
        kind = "FITS"
    elif start.startswith((b"<?xml", b"<VOTABLE")):
        kind = "VOTable"
    elif start.startswith(b"\\") or _IPAC_HEADER.match(head):
        kind = "IPAC"
    elif _SEXTRACTOR_HEADER.match(head):
        kind = "SExtractor"
    elif start.startswith(b"Title:") and _MRT_HEADER.search(head):
        kind = "MRT"
    elif b"\0" in head[:_FIRST_NAMES_BYTES]:
        raise InputError(
            f"{path} is not UTF-8 text, FITS, Parquet, HDF5 or VOTable. Save it as one of these: "
            'a spreadsheet calls the first "CSV UTF-8".'
        )
    else:
        return open_text(path)
    from skysieve.catalog.formats.whole import open_whole

    return open_whole(path, kind)
