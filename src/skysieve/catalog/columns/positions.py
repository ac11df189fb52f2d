"""ICRS positions in degrees, from the forms that catalogues give them in."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysieve.arrays import Floats
from skysieve.catalog.columns.rows import CatalogFile, Rows
from skysieve.catalog.formats.cells import ascii_signs, is_text, to_numpy
from skysieve.errors import InputError
from skysieve.sky.regions import wrap_ra

_MISSING = (-9999.0, -999.0, 9999.0)
_DEGREES_PER_UNIT = {
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours", "hourangle"), 15.0),
    **dict.fromkeys(("rad", "radian", "radians"), 180 / np.pi),
    "arcmin": 1 / 60,
    "arcsec": 1 / 3600,
    "mas": 1 / 3_600_000,
}
_SIXTIETHS = r"[0-5]?\d(?:\.\d*)?|60(?:\.0*)?"
_SEXAGESIMAL = (
    r"(?i)^(?P<sign>[-+]?) *(?P<whole>\d+(?:\.\d*)?)(?P<mark>[ :hd\x{b0}]) *"
    rf"(?:(?P<minutes>{_SIXTIETHS})(?:[ :m'\x{{2032}}]+"
    rf"(?:(?P<seconds>{_SIXTIETHS}) *(?:[s\"\x{{2033}}]|'')?)?)?)?$"
)


def position_roles(file: CatalogFile) -> tuple[str, str] | None:
    pairs = [pair for pair in (("ra", "dec"), ("l", "b")) if all(r in file.roles for r in pair)]
    return min(pairs, key=lambda pair: pair[0] not in file.roles.chosen, default=None)


def _from_sexagesimal(rows: Rows, role: str, unit: str) -> tuple[Floats, Floats] | None:
    """Read cells such as `15:16:05.3` or `229d01m`, with the degrees in each one's unit."""
    text = ascii_signs(rows.column(role))
    parts = pc.extract_regex(text, _SEXAGESIMAL)
    if parts.null_count > text.null_count:
        return None
    sign, whole, mark, *fractions = parts.flatten()
    minutes, seconds = (np.nan_to_num(to_numpy(part)) for part in fractions)
    size = to_numpy(whole) + minutes / 60 + seconds / 3600
    negative, in_hours, in_degrees = (
        np.asarray(pc.is_in(part, pa.array(list(marks))))
        for part, marks in ((sign, "-"), (mark, "hH"), (mark, "dD\u00b0"))
    )
    if role == "ra" and unit.replace(":", "") != "dms":
        unmarked = ~(in_hours | in_degrees | np.isnan(size))
        if unit.startswith("deg") and unmarked.any():
            fix = "Write them as 15h16m05s or 229d01m15s, or give the unit as h:m:s or d:m:s."
            raise rows.refuse(role, unmarked, "written like hours but labelled as degrees", fix)
        in_hours = in_hours | unmarked
    return np.where(negative, -size, size), np.where(in_hours, 15.0, 1.0)


def _degrees(rows: Rows, role: str, limit: float) -> Floats:
    unit = rows.file.unit(role).strip('"').lower()
    if "1950" in unit or unit.startswith("frame "):
        system = "B1950" if "1950" in unit else f"the {unit}"
        name = rows.file.roles[role]
        raise InputError(
            f"{rows.file.path}: `{name}` is for {system}. Convert it to ICRS or J2000."
        )
    scale: float | Floats
    try:
        stated = rows.numbers(role).astype(float, copy=False)
        scale = _DEGREES_PER_UNIT.get(unit, 1.0)
    except InputError:
        if not is_text(rows.column(role)) or not (angles := _from_sexagesimal(rows, role, unit)):
            raise
        stated, scale = angles
    degrees: Floats = stated * scale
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
