"""Magnitudes and their errors, from magnitude or flux columns, with NaN where missing."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.catalog.columns.aliases import meaning_of, sounds_dereddened
from skysieve.catalog.columns.roles import listing
from skysieve.catalog.columns.rows import CatalogFile, Rows
from skysieve.catalog.photometry.fluxes import FluxUnit, flux_unit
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
    "sof": "sof_",
    "gaap": "gaap_",
    "exp": "exp_",
}
VALID_MAGS = (4.0, 36.0)
# Gaia and the infrared surveys measure stars that the naked eye sees.
_BRIGHTEST_ALL_SKY = 1.0
MAX_ERROR = 9.9
_NINES = (99.5, 999.5, 9999.5)
# SDSS's err_r, like its r and dered_r, belongs to the model magnitude.
_SHARE_ERRORS = ("plain", "model", "dereddened")
MAGS_PER_RELATIVE_FLUX = 2.5 / np.log(10)


def is_placeholder(values: Floats) -> Bools:
    """Find 99, -99.999, 9999 and the like, which catalogues write for a missing value."""
    size = np.abs(values)
    return np.asarray(np.any([np.abs(size - nines) <= 0.5 for nines in _NINES], axis=0))


def _is_shifted_placeholder(mags: Floats) -> Bools:
    """Find placeholders that were dereddened with the rest, such as 98.9, and DES's 37.5 or 0."""
    tops = [sign * nines + 0.5 for nines in _NINES for sign in (1, -1)]
    spans = [(top - 11, top) for top in tops] + [(VALID_MAGS[1], 37.5), (-3, 0)]
    return np.asarray(np.any([(mags > low) & (mags <= high) for low, high in spans], axis=0))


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
                "`columns: {mag_g: NAME, mag_r: NAME}`. List any other bands in "
                "`photometry.bands`, from blue to red."
            )
        return [kind for kind in kinds if self._has_unit(kind) or self.is_chosen(kind)] or kinds

    def require_bands(self, found: tuple[str, ...]) -> None:
        if absent := [band for band in self.settings.bands or () if band not in found]:
            raise InputError(
                f"photometry.bands: {self.file.path} has no magnitude in {', '.join(absent)}. "
                f"Name its column, as in `columns: {{mag_{absent[0]}: NAME}}`."
            )

    def came_dereddened(self, kind: str, band: str) -> bool:
        """Whether the column is already corrected for extinction, whichever role it was given."""
        names = self.file.roles.candidates[self.role(kind, band) or ""]
        return kind == "dereddened" or sounds_dereddened(names[0], self.file.bands)

    def all_dereddened(self, kind: str, bands: Sequence[str]) -> bool:
        return all(self.came_dereddened(kind, band) for band in bands)

    def require_one_state(self, kind: str, bands: Sequence[str]) -> None:
        """Refuse colours between corrected magnitudes and ones that cannot be corrected."""
        names = {self.came_dereddened(kind, b): self.role(kind, b) or "" for b in bands}
        if len(names) == 2 and self.settings.deredden:
            done, observed = (self.file.roles[names[state]] for state in (True, False))
            raise InputError(
                f"{self.file.path}: `{done}` is dereddened and `{observed}` is not, and there is "
                "no extinction to correct it with. Name columns that are alike in `columns`, or a "
                "map in `photometry.dust_map`."
            )

    def unit_notes(self, kinds: Iterable[str], bands: Sequence[str]) -> list[str]:
        """Say which unit the fluxes among these were taken to be in."""
        columns: dict[str, list[str]] = {}
        for role in dict.fromkeys(self.role(kind, band) or "" for kind in kinds for band in bands):
            if "flux_" in role:
                columns.setdefault(self.unit(role).description, []).append(self.file.roles[role])
        return [f"The fluxes {listing(names, 6)} are in {unit}." for unit, names in columns.items()]

    def _has_unit(self, kind: str) -> bool:
        roles = (self.role(kind, band) or "" for band in self.bands(kind))
        return all(flux_unit(self.file, self.settings, role) for role in roles if "flux_" in role)

    def unit(self, role: str) -> FluxUnit:
        if unit := flux_unit(self.file, self.settings, role):
            return unit
        stated = f", {self.file.unit(role)}," if self.file.unit(role) else ""
        raise InputError(
            f"{self.file.path}: the unit of the fluxes in `{self.file.roles[role]}`{stated} is not "
            "known. Set `photometry.flux_unit` to nanomaggy, maggy, nJy, uJy, mJy or Jy, or "
            "`photometry.flux_zero_point` to the AB magnitude of a flux of 1."
        )

    @property
    def _valid(self) -> tuple[float, float]:
        all_sky = self.file.survey and not self.file.survey.is_ugrizy
        return (_BRIGHTEST_ALL_SKY, VALID_MAGS[1]) if all_sky else VALID_MAGS

    def _kinds_with_its_errors(self, kind: str, band: str) -> tuple[str, ...]:
        if kind == "dereddened":
            # mag_auto_r_dered has the error of mag_auto_r.
            name = self.file.roles.candidates[self.role(kind, band) or ""][0]
            observed = meaning_of(re.sub("(?i)dered", "", name), self.file.bands)
            for other, prefix in KINDS.items():
                if observed and observed.role == prefix + band and other not in _SHARE_ERRORS:
                    return (other, *_SHARE_ERRORS)
        return (kind, *_SHARE_ERRORS) if kind in _SHARE_ERRORS else (kind,)

    def error_role(self, kind: str, band: str) -> str | None:
        prefixes = [KINDS[other] for other in self._kinds_with_its_errors(kind, band)]
        roles = [f"{prefix}err_{band}" for prefix in prefixes]
        for prefix in prefixes:
            if f"{prefix}flux_{band}" in self.file.roles:
                roles += [f"{prefix}flux_{form}_{band}" for form in ("err", "ivar")]
        return self.file.first_role(*roles)

    def read(self, rows: Rows, kind: str, band: str) -> Floats:
        role = self.role(kind, band)
        assert role is not None
        values = rows.numbers(role)
        if "flux_" in role:
            logs = np.log10(np.where(values > 0, values, np.nan), dtype=float)
            values = self.unit(role).zero_point - 2.5 * logs
        mags = within(values, *self._valid)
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
            flux = rows.numbers(f"{role.partition('flux_')[0]}flux_{band}")
            with np.errstate(divide="ignore", invalid="ignore"):
                errors = MAGS_PER_RELATIVE_FLUX * (errors**-0.5 if "ivar_" in role else errors)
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
            what, fix = "not plausible as a flux", f"Is its unit {self.unit(role).description}?"
        else:
            real &= ~_is_shifted_placeholder(values)
            odd = real & np.isnan(within(values, *self._valid))
            name = self.file.roles[role]
            what = "outside the range of magnitudes ({:g} to {:g})".format(*self._valid)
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
