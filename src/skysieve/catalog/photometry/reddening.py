"""Galactic extinction in each band, from whatever the file or the user offers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.columns.positions import position_roles, read_positions
from skysieve.catalog.columns.rows import CatalogFile, Rows
from skysieve.catalog.photometry.magnitudes import Magnitudes, is_placeholder, within
from skysieve.errors import InputError
from skysieve.surveys import SURVEYS, UGRIZY, KnownSurvey

# Maps dip just below zero in the clearest sky. Placeholders lie far outside these limits.
_VALID_EXTINCTION = (-0.1, 50.0)
_IMPLAUSIBLE_MAG = 10


@dataclass(frozen=True)
class Reddening:
    magnitudes: Magnitudes
    source: Literal["columns", "ebv", "map"]
    per_ebv: Mapping[str, float]
    note: str

    def ebv(self, rows: Rows) -> Floats:
        if self.source == "map":
            from skysieve.catalog.photometry.dust import look_up_ebv

            positions, pattern = read_positions(rows), self.magnitudes.settings.dust_map
            assert positions is not None and pattern is not None  # noqa: PT018
            return rows.remember("dust map", lambda: look_up_ebv(pattern, *positions))
        if "ebv" in rows.file.roles:
            return within(rows.numbers("ebv"), *_VALID_EXTINCTION)
        for band in ("r", *self.per_ebv):
            if self.per_ebv.get(band) and _has_own(self.magnitudes, band):
                return _own(self.magnitudes, rows, band) / np.float32(self.per_ebv[band])
        return np.full(len(rows), np.nan, np.float32)

    def extinction(self, rows: Rows, band: str) -> Floats:
        if self.source == "columns" and _has_own(self.magnitudes, band):
            return _own(self.magnitudes, rows, band)
        if band not in self.per_ebv:
            raise InputError(
                f"{rows.file.path}: the extinction per unit of E(B-V) in band {band} is not known. "
                f"Set it, as in `photometry: {{extinction_coefficients: {{{band}: 2.5}}}}`."
            )
        return self.ebv(rows) * np.float32(self.per_ebv[band])


def _observed_twin(magnitudes: Magnitudes, band: str) -> str | None:
    """Return the kind that `dered_*` was made from, if the file has both."""
    if not magnitudes.role("dereddened", band):
        return None
    present = (kind for kind in ("model", "plain") if magnitudes.role(kind, band))
    return next((kind for kind in present if not magnitudes.came_dereddened(kind, band)), None)


def _has_own(magnitudes: Magnitudes, band: str) -> bool:
    stated = magnitudes.file.first_role(f"extinction_{band}", f"transmission_{band}")
    return bool(stated or _observed_twin(magnitudes, band))


def _own(magnitudes: Magnitudes, rows: Rows, band: str) -> Floats:
    role = rows.file.first_role(f"extinction_{band}", f"transmission_{band}")
    values: Floats
    if role is None:
        observed = magnitudes.read(rows, _observed_twin(magnitudes, band) or "", band)
        values = observed - magnitudes.read(rows, "dereddened", band)
    elif role.startswith("transmission"):
        values = -2.5 * np.log10(within(rows.numbers(role), 1e-20, 1.1))
    else:
        values = rows.numbers(role)
    return within(values, *_VALID_EXTINCTION)


def _survey_behind(magnitudes: Magnitudes, sample: Rows) -> KnownSurvey:
    """SDSS changed its coefficients in DR13, and the ratio of two bands tells which were used."""
    survey = sample.file.survey or SURVEYS["sdss"]
    stated = all(f"extinction_{band}" in sample.file.roles for band in "gr")
    if survey is not SURVEYS["sdss"] or magnitudes.settings.survey or not stated:
        return survey
    in_g, in_r = (np.nansum(_own(magnitudes, sample, band)) for band in "gr")
    return min(
        (survey, SURVEYS["sdss-dr12"]),
        key=lambda s: abs(in_g - in_r * s.extinction_per_ebv["g"] / s.extinction_per_ebv["r"]),
    )


def _sources_of(survey: KnownSurvey, band: str, bands: Sequence[str]) -> list[KnownSurvey]:
    """Return the surveys that a band may belong to, in a file from `survey`."""
    if band in UGRIZY or band == "Y":
        # SDSS has no y, and is what a file of no known survey is taken for.
        return [survey, SURVEYS["sdss"], SURVEYS["panstarrs"]]
    # G, R or I alone could be ugrizy in capitals.
    return [survey] + [
        other
        for other in SURVEYS.values()
        if band.lower() not in UGRIZY or len(set(other.bands) & set(bands)) > 1
    ]


def _coefficients(
    file: CatalogFile, survey: KnownSurvey, bands: Sequence[str]
) -> tuple[dict[str, float], list[str]]:
    """Return the extinction per unit of E(B-V) by band, and the surveys that it is from."""
    per_ebv, titles = dict(survey.extinction_per_ebv), []
    for band in bands:
        spellings = [band, {"Ks": "K", "Y": "y"}.get(band, band)]
        for source in _sources_of(survey, band, bands):
            loose = [band.lower()] if source is file.survey else []
            if known := [name for name in (*spellings, *loose) if name in source.bands]:
                per_ebv[band] = source.extinction_per_ebv[known[0]]
                titles.append(source.title)
                break
    return per_ebv, list(dict.fromkeys(titles))


def _check_extinction(sample: Rows, bands: Sequence[str]) -> None:
    """Refuse a column in other units, or one such as AZ that only sounds like extinction."""
    for role in ("ebv", *(f"extinction_{band}" for band in bands)):
        if len(sample.file.roles.candidates.get(role, ())) == 1:
            values = sample.numbers(role)
            real = np.isfinite(values) & ~is_placeholder(values)
            if (high := real & (values > _IMPLAUSIBLE_MAG)).sum() > real.sum() / 2:
                fix = f"Convert it to magnitudes, or ignore it with `columns: {{{role}: null}}`."
                raise sample.refuse(role, high, "too large for extinction in magnitudes", fix)


def find_reddening(magnitudes: Magnitudes, sample: Rows, bands: Sequence[str]) -> Reddening | None:
    """Choose the source of extinction: the user's map, else the file's columns, else none."""
    file, settings = magnitudes.file, magnitudes.settings
    if not settings.dust_map:
        _check_extinction(sample, bands)
    survey = _survey_behind(magnitudes, sample)
    per_ebv, titles = _coefficients(file, survey, bands)
    per_ebv |= settings.extinction_coefficients
    listed = ", ".join(f"{band} {per_ebv[band]:g}" for band in bands if band in per_ebv)
    whose = "" if settings.extinction_coefficients else f" of {' and '.join(titles)}"
    scaled = f"with the coefficients{whose} ({listed})"
    if not file.survey and whose:
        scaled += "; set `photometry.survey` if the photometry is from another survey"
    own = [band for band in bands if _has_own(magnitudes, band)]
    if settings.dust_map:
        if position_roles(file) is None:
            raise InputError(f"photometry.dust_map needs positions, and {file.path} has none.")
        note = f"Extinction comes from the dust map {settings.dust_map}, {scaled}."
        return Reddening(magnitudes, "map", per_ebv, note)
    if "ebv" in file.roles and (not own or "ebv" in file.roles.chosen):
        note = f"Extinction comes from E(B-V) in `{file.roles['ebv']}`, {scaled}."
        return Reddening(magnitudes, "ebv", per_ebv, note)
    if not any(_has_own(magnitudes, band) for band in file.bands):
        return None
    note = "Extinction comes from the catalogue's own columns"
    if others := [band for band in bands if band not in own]:
        note += f", and is scaled to {', '.join(others)} {scaled}"
    return Reddening(magnitudes, "columns", per_ebv, f"{note}.")


def dereddening_note(
    magnitudes: Magnitudes, came_dereddened: bool, reddening: Reddening | None
) -> str:
    if came_dereddened:
        return "The magnitudes came dereddened, and were not corrected again."
    if not magnitudes.settings.deredden:
        return "No dereddening was applied, since `photometry.deredden` is false."
    if reddening:
        return f"The magnitudes were dereddened. {reddening.note}"
    return (
        "No dereddening was applied: the catalogue has no extinction or E(B-V) column. "
        "If its magnitudes are not yet corrected, name a map in `photometry.dust_map`."
    )
