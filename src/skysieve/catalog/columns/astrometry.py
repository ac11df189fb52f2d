"""Motions and parallaxes in Gaia's units, with NaN where missing."""

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.columns.rows import CatalogFile, Rows
from skysieve.errors import InputError

UNITS = {
    "pmra": "mas/yr",
    "pmdec": "mas/yr",
    "parallax": "mas",
    "pmra_error": "mas/yr",
    "pmdec_error": "mas/yr",
    "parallax_error": "mas",
    "pmra_pmdec_corr": "",
    "ruwe": "",
    "radial_velocity": "km/s",
    "radial_velocity_error": "km/s",
}
# Only these exact values: unlike a magnitude, a velocity can well be near 99.
_PLACEHOLDERS = np.array([99.99, 99.999, 999, 999.9, 999.99, 999.999, 9999, 9999.9, 9999.99], "f4")


def _weight_role(name: str) -> str:
    return f"{name.removesuffix('_error')}_ivar"


def astrometry_in(file: CatalogFile) -> tuple[str, ...]:
    """Return the quantities that a file has."""
    return tuple(
        name
        for name in UNITS
        if name in file.roles or (name.endswith("_error") and _weight_role(name) in file.roles)
    )


def _scale(file: CatalogFile, role: str) -> float:
    """Return the factor to our unit. An error with no unit of its own has its value's."""
    value = role.removesuffix("_error")
    stated = file.unit(role) or (file.unit(value) if value in file.roles else "")
    if not UNITS[role] or stated in ("", UNITS[role]):
        return 1.0
    from astropy import units

    for spelling in (stated, stated.lower()):
        for style in ("generic", "cds"):
            unit = units.Unit(spelling, format=style, parse_strict="silent")
            if unit.is_equivalent(UNITS[role]):
                return float(unit.to(UNITS[role]))
    raise InputError(
        f"{file.path}: `{file.roles[role]}` is in {stated}, which cannot be converted to "
        f"{UNITS[role]}. Correct its unit, or ignore it with `columns: {{{role}: null}}`."
    )


def astrometry_note(file: CatalogFile) -> list[str]:
    """Say which units the motions, parallaxes and velocities were taken to be in."""
    units = [
        f"`{file.roles[role]}` in {file.unit(role) or UNITS[role]}"
        for role in ("pmra", "pmdec", "parallax", "radial_velocity")
        if role in file.roles
    ]
    return [f"Astrometry is read as {', '.join(units)}."] if units else []


def read_astrometry(rows: Rows, name: str) -> Floats:
    """Return one of the quantities in `UNITS` as float32. It is all NaN if the file lacks it."""
    file, weight_role = rows.file, _weight_role(name)
    if name not in astrometry_in(file):
        return np.full(len(rows), np.nan, np.float32)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        if name in file.roles:
            values = rows.numbers(name).astype(np.float32)
            missing = np.isin(np.abs(values), _PLACEHOLDERS)
            values *= np.float32(_scale(file, name))
        else:
            values = rows.numbers(weight_role).astype(np.float32) ** np.float32(-0.5)
            values *= np.float32(_scale(file, name.removesuffix("_error")))
            missing = np.zeros(len(rows), bool)
    # The Legacy Surveys write zeros, with no weight, for a source that Gaia did not measure.
    if weight_role in file.roles:
        missing |= rows.numbers(weight_role) <= 0
    if name in ("pmra", "pmdec", "parallax") and "pmra" in file.roles and "pmdec" in file.roles:
        unmeasured = (rows.numbers("pmra") == 0) & (rows.numbers("pmdec") == 0)
        missing |= unmeasured & (values == 0)
    if name.endswith("_error") or name == "ruwe":
        missing |= values <= 0
    elif name == "pmra_pmdec_corr":
        missing |= np.abs(values) > 1
    values[missing | np.isinf(values)] = np.nan
    return values
