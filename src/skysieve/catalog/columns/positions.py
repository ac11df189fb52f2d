"""ICRS positions in degrees, from the forms that catalogues give them in."""

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.columns.rows import CatalogFile, Rows
from skysieve.catalog.formats.cells import from_sexagesimal, is_text
from skysieve.errors import InputError
from skysieve.sky.regions import wrap_ra

_MISSING = (-9999.0, -999.0, 9999.0)
_DEGREES_PER_UNIT = {
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours", "hourangle"), 15.0),
    **dict.fromkeys(("rad", "radian", "radians"), 180 / np.pi),
}


def position_roles(file: CatalogFile) -> tuple[str, str] | None:
    pairs = [pair for pair in (("ra", "dec"), ("l", "b")) if all(r in file.roles for r in pair)]
    return min(pairs, key=lambda pair: pair[0] not in file.roles.chosen, default=None)


def _degrees(rows: Rows, role: str, limit: float) -> Floats:
    if "1950" in rows.file.unit(role):
        name = rows.file.roles[role]
        raise InputError(f"{rows.file.path}: `{name}` is for B1950. Convert it to ICRS or J2000.")
    try:
        stated = rows.numbers(role).astype(float, copy=False)
        scale = _DEGREES_PER_UNIT.get(rows.file.unit(role).lower(), 1.0)
    except InputError:
        column = rows.column(role)
        if not is_text(column) or (angles := from_sexagesimal(column)) is None:
            raise
        stated, scale = angles, 15.0 if role == "ra" else 1.0
    degrees = stated if scale == 1 else stated * scale
    if (outside := np.abs(degrees) > limit).any():
        if (bad := outside & ~np.isin(stated, _MISSING)).any():
            fix = "Positions must be in degrees. If this is the wrong column, set `columns`."
            raise rows.refuse(role, bad, f"beyond \u00b1{limit:g} deg", fix)
        degrees = np.where(outside, np.nan, degrees)
    return degrees


def read_positions(rows: Rows) -> tuple[Floats, Floats] | None:
    """Return RA and Dec, with NaN where missing, or None if the file has no positions."""
    roles = position_roles(rows.file)
    if roles is None:
        return None
    lon, lat = _degrees(rows, roles[0], 360), _degrees(rows, roles[1], 90)
    if roles[0] == "l":
        from astropy.coordinates import SkyCoord

        icrs = SkyCoord(lon, lat, unit="deg", frame="galactic").icrs
        lon, lat = icrs.ra.deg, icrs.dec.deg
    return wrap_ra(lon), lat
