"""Choosing a file's reader by its content, whatever its name."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

from skysieve.catalog.formats.base import TableFile, open_bytes
from skysieve.catalog.formats.parquet import open_parquet
from skysieve.catalog.formats.text import HEAD_BYTES, open_text
from skysieve.errors import InputError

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
    with open_bytes(path) as stream:
        head = stream.read(HEAD_BYTES)
    start = head[:2000].lstrip(b"\xef\xbb\xbf \t\r\n")
    if head.startswith(b"PAR1"):
        return open_parquet(path)
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a spreadsheet or a zip archive. Save it as CSV, or unpack it.")
    if start.lower().startswith((b"<!doctype html", b"<html")):
        raise InputError(f"{path} is a web page, not a table. Download the catalogue again.")
    # astropy is slow to import, and only these formats need it.
    if head.startswith(b"SIMPLE  ="):
        from skysieve.catalog.formats.fits import open_fits

        if table := open_fits(path):
            return table
        kind = "FITS"
    elif start.startswith(b"# %ECSV"):
        kind = "ECSV"
    elif start.startswith((b"<?xml", b"<VOTABLE")):
        kind = "VOTable"
    elif start.startswith(b"\\") or _IPAC_HEADER.match(head):
        kind = "IPAC"
    else:
        return open_text(path, head)
    from skysieve.catalog.formats.whole import open_whole

    return open_whole(path, kind)
