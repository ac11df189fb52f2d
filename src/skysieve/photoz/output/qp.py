"""Redshift distributions as a FITS file that `qp.read` opens, written a batch at a time."""

from typing import Any, BinaryIO

import numpy as np
from astropy.io import fits

from skysieve.photoz.distributions import LEVELS

_FITS_BLOCK_BYTES = 2880


class TableWriter:
    """Appends rows to the last table of a FITS file, which astropy cannot do."""

    def __init__(self, file: BinaryIO, name: str, columns: list[tuple[Any, ...]]) -> None:
        self._file, self._start = file, file.tell()
        self._row_type = np.dtype(columns).newbyteorder(">")
        self._header = fits.BinTableHDU(np.zeros(0, columns), name=name).header
        file.write(self._header.tostring().encode())

    def append(self, *columns: Any) -> None:
        rows = np.zeros(len(columns[0]), self._row_type)
        for name, column in zip(rows.dtype.names or (), columns, strict=True):
            rows[name] = column
        self._file.write(rows.tobytes())
        self._header["NAXIS2"] += len(rows)

    def finish(self) -> None:
        self._file.write(bytes(-self._file.tell() % _FITS_BLOCK_BYTES))
        self._file.seek(self._start)
        self._file.write(self._header.tostring().encode())
        self._file.seek(0, 2)


def start_qp_file(file: BinaryIO) -> TableWriter:
    """Write the metadata, and return the writer of the quantiles."""
    file.write(fits.PrimaryHDU().header.tostring().encode())
    columns: list[tuple[Any, ...]] = [("pdf_name", "S5"), ("pdf_version", "i8")]
    meta = TableWriter(file, "meta", [*columns, ("quants", "f8", LEVELS.shape)])
    meta.append(["quant"], [0], [LEVELS])
    meta.finish()
    return TableWriter(file, "data", [("locs", "f4", LEVELS.shape)])
