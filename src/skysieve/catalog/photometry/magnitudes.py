"""Magnitudes and their errors, from magnitude or flux columns, with NaN where missing."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.catalog.columns.roles import listing
from skysieve.catalog.columns.rows import CatalogFile, Rows
from skysieve.catalog.surveys import zero_point
from skysieve.errors import InputError

if TYPE_CHECKING:
    from skysieve.config.catalog import PhotometrySettings

# Each kind of magnitude, with the start of its roles' names.
KINDS = {
    "psf": "psf_",
    "dereddened": "dered_",
    "model": "model_",
    "plain": "",
    "cmodel": "cmodel_",
    "auto": "auto_",
    "petrosian": "petro_",
    "exp": "exp_",
}
VALID_MAGS = (4.0, 36.0)
MAX_ERROR = 9.9
_NINES = (99.5, 999.5, 9999.5)
# SDSS's err_r, like its r and dered_r, belongs to the model magnitude.
_SHARE_ERRORS = ("plain", "model", "dereddened")
_MAGS_PER_RELATIVE_FLUX = 2.5 / np.log(10)


def is_placeholder(values: Floats) -> Bools:
    """Find 99, -99.999, 9999 and the like, which catalogues write for a missing value."""
    size = np.abs(values)
    return np.asarray(np.any([np.abs(size - nines) <= 0.5 for nines in _NINES], axis=0))


def within(values: Floats, low: float, high: float) -> Floats:
    """Return float32 values, with NaN outside the limits."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    single[(single < low) | (single > high)] = np.nan
    return single


@dataclass(frozen=True)
class Magnitudes:
    """How one file gives its magnitudes."""

    file: CatalogFile
    settings: "PhotometrySettings"

    def role(self, kind: str, band: str) -> str | None:
        return self.file.first_role(f"{KINDS[kind] or 'mag_'}{band}", f"{KINDS[kind]}flux_{band}")

    def bands(self, kind: str) -> tuple[str, ...]:
        return tuple(band for band in self.file.bands if self.role(kind, band))

    def is_chosen(self, kind: str) -> bool:
        return any(self.role(kind, band) in self.file.roles.chosen for band in self.file.bands)

    def require_kinds(self) -> list[str]:
        """Return the kinds that the file has. Fluxes of unknown unit are a last resort."""
        kinds = [kind for kind in KINDS if kind != "exp" and self.bands(kind)]
        if not kinds:
            raise InputError(
                f"{self.file.path} has no magnitudes or fluxes in {', '.join(self.file.bands)} "
                f"under a known name. Its columns are {listing(self.file.names)}. Name them, as in "
                "`columns: {mag_g: NAME, mag_r: NAME}`, and any other bands in `photometry.bands`."
            )
        return [kind for kind in kinds if self._has_unit(kind) or self.is_chosen(kind)] or kinds

    def require_bands(self, found: tuple[str, ...]) -> None:
        if absent := [band for band in self.settings.bands or () if band not in found]:
            raise InputError(
                f"photometry.bands: {self.file.path} has no magnitude in {', '.join(absent)}. "
                f"Name its column, as in `columns: {{mag_{absent[0]}: NAME}}`."
            )

    def _has_unit(self, kind: str) -> bool:
        roles = (self.role(kind, band) or "" for band in self.bands(kind))
        return all(self._zero_point(role) is not None for role in roles if "flux_" in role)

    def _zero_point(self, role: str) -> float | None:
        survey_unit = self.file.survey.flux_unit if self.file.survey else None
        return zero_point(self.settings.flux_unit or self.file.unit(role) or survey_unit)

    def error_role(self, kind: str, band: str) -> str | None:
        kinds = (kind, *_SHARE_ERRORS) if kind in _SHARE_ERRORS else (kind,)
        roles = [f"{KINDS[other]}err_{band}" for other in kinds]
        if "flux_" in (self.role(kind, band) or ""):
            roles += [f"{KINDS[kind]}flux_{form}_{band}" for form in ("err", "ivar")]
        return self.file.first_role(*roles)

    def read(self, rows: Rows, kind: str, band: str) -> Floats:
        role = self.role(kind, band)
        assert role is not None
        values = rows.numbers(role)
        if "flux_" in role:
            if (zero := self._zero_point(role)) is None:
                raise InputError(
                    f"{self.file.path}: the unit of the fluxes in `{self.file.roles[role]}` is not "
                    "known. Set `photometry.flux_unit` to nanomaggy, maggy, nJy, uJy, mJy or Jy."
                )
            values = zero - 2.5 * np.log10(np.where(values > 0, values, np.nan), dtype=float)
        mags = within(values, *VALID_MAGS)
        # A negative error marks a failed measurement, whatever the value beside it.
        if (error := self.error_role(kind, band)) and len(self.file.roles.candidates[error]) == 1:
            stated = rows.numbers(error)
            mags[stated <= 0 if "ivar_" in error else stated < 0] = np.nan
        return mags

    def read_errors(self, rows: Rows, kind: str, band: str) -> Floats:
        role = self.error_role(kind, band)
        assert role is not None
        errors = rows.numbers(role)
        if "flux_" in role:
            flux = rows.numbers(f"{KINDS[kind]}flux_{band}")
            with np.errstate(divide="ignore", invalid="ignore"):
                errors = _MAGS_PER_RELATIVE_FLUX * (errors**-0.5 if "ivar_" in role else errors)
                errors = errors / flux
        return within(errors, 0, MAX_ERROR)

    def check(self, sample: Rows, kind: str, band: str) -> None:
        """Refuse a column whose values are not magnitudes. A few odd ones are only missing."""
        role = self.role(kind, band)
        assert role is not None
        values = sample.numbers(role)
        real = np.isfinite(values) & (values != 0) & ~is_placeholder(values)
        if "flux_" in role:
            real &= values > 0
            odd = real & np.isnan(self.read(sample, kind, band))
            what, fix = "not plausible as a flux", "Check `photometry.flux_unit`."
        else:
            odd = real & np.isnan(within(values, *VALID_MAGS))
            name = self.file.roles[role]
            what = "outside the range of magnitudes ({:g} to {:g})".format(*VALID_MAGS)
            fix = (
                f"If they are fluxes, set `columns: {{{KINDS[kind]}flux_{band}: {name}}}` and "
                f"`photometry.flux_unit`. To ignore the column, set `columns: {{{role}: null}}`."
            )
            if name.lower() == "z":
                fix = f"If it is the redshift, set `columns: {{redshift: {name}}}`. {fix}"
        # Counting distinct values lets through any placeholder, however often it is used.
        distinct, in_all = len(np.unique(values[odd])), len(np.unique(values[real]))
        if distinct > max(0.1 * in_all, 2) or 0 < distinct == in_all:
            raise sample.refuse(role, odd, what, fix)
