"""Redshift distributions as a FITS file that `qp.read` opens, written a batch at a time."""

from typing import Any, BinaryIO

import numpy as np
from astropy.io import fits

from skysieve.arrays import Floats
from skysieve.photoz.distributions import LEVELS

_FITS_BLOCK_BYTES = 2880
# qp draws lines between the densities of neighbouring intervals, and parabolas through the levels.
# Beside a gap between two peaks both overshoot, unless more quantiles crowd toward each of ours.
_SHARES = np.array([0, 0.004, 0.07, 0.93, 0.996])


def _subdivided(values: Floats) -> Floats:
    steps = np.diff(values)[..., np.newaxis] * _SHARES.astype(values.dtype)
    inner = (values[..., :-1, np.newaxis] + steps).reshape(
        *values.shape[:-1], steps.shape[-2] * len(_SHARES)
    )
    return np.concatenate([inner, values[..., -1:]], axis=-1)


_QP_LEVELS = _subdivided(LEVELS)


def qp_quantiles(quantiles: Floats) -> Floats:
    """Return the same distributions at the file's levels."""
    # qp divides by the steps, so none may round to zero. Positive floats rise as their bits do.
    bits, ramp = (
        _subdivided(quantiles.astype(np.float32)).view(np.int32),
        np.arange(len(_QP_LEVELS), dtype=np.int32),
    )
    rising: Floats = (np.maximum.accumulate(bits - ramp, axis=1) + ramp).view(np.float32)
    return rising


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
    meta = TableWriter(file, "meta", [*columns, ("quants", "f8", _QP_LEVELS.shape)])
    meta.append(["quant"], [0], [_QP_LEVELS])
    meta.finish()
    return TableWriter(file, "data", [("locs", "f4", _QP_LEVELS.shape)])
