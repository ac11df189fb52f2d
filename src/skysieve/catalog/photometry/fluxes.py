"""The unit of a flux column. Other columns of the file are no evidence of it."""

from typing import NamedTuple

from skysieve.catalog.columns.aliases import split_unit
from skysieve.catalog.columns.rows import CatalogFile
from skysieve.config.catalog import PhotometrySettings
from skysieve.surveys import SURVEYS, matches

# The AB magnitude of one unit of flux.
ZERO_POINTS = {
    "nanomaggy": 22.5,
    "maggy": 0.0,
    "nJy": 31.4,
    "uJy": 23.9,
    "mJy": 16.4,
    "Jy": 8.9,
}
_SPELLINGS = {
    "nanomaggy": r"nmgy|nano_?magg(y|ies|ys)",
    "maggy": r"mgy|magg(y|ies)",
    "nJy": r"n(ano)?(jy|janskys?)",
    "uJy": r"(u|\u00b5|\u03bc|mu|micro)(jy|janskys?)",
    "mJy": r"((?-i:m)|milli)(jy|janskys?)",
    "Jy": r"jy|janskys?",
}


class FluxUnit(NamedTuple):
    zero_point: float
    description: str
    """The unit, and how it is known."""


def _named(unit: str, source: str) -> FluxUnit:
    zero_point = ZERO_POINTS[unit]
    return FluxUnit(zero_point, f"{unit} (AB zero point {zero_point:g}), {source}")


def flux_unit(file: CatalogFile, settings: PhotometrySettings, role: str) -> FluxUnit | None:
    """Return the user's unit, else the column's own, else the one that its name belongs to."""
    if (zero_point := settings.flux_zero_point) is not None:
        return FluxUnit(zero_point, f"units of AB {zero_point:g}, by `photometry.flux_zero_point`")
    if settings.flux_unit:
        return _named(settings.flux_unit, "by `photometry.flux_unit`")
    if stated := file.unit(role):
        known = (unit for unit, spelling in _SPELLINGS.items() if matches(spelling, stated))
        return next((_named(unit, "as the file states") for unit in known), None)
    if settings.survey and (unit := SURVEYS[settings.survey].flux_unit):
        return _named(unit, "by `photometry.survey`")
    band = role.partition("flux_")[2]
    parts = (role, role.replace("flux_", "flux_ivar_", 1), f"transmission_{band}")
    names = [name for part in parts for name in file.roles.candidates.get(part, ())]
    names += [split_unit(name)[0] for name in names]
    for survey in SURVEYS.values():
        own = [name for name in names if matches(survey.flux_names, name)]
        if own and survey.flux_unit:
            return _named(survey.flux_unit, f"by their names, which are those of {survey.title}")
    return None
