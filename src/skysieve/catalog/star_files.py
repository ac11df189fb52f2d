"""How one file gives stars: which magnitudes, which extinction and which cuts."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.columns.astrometry import astrometry_in, read_astrometry
from skysieve.catalog.columns.positions import position_roles, read_positions
from skysieve.catalog.columns.roles import listing
from skysieve.catalog.columns.rows import ReadingPlan, Rows
from skysieve.catalog.columns.source_types import (
    TYPE_ROLES,
    has_label,
    is_understood,
    label,
    star_labels,
)
from skysieve.catalog.photometry.depth import PAPER_RANGE, MagnitudeLimits
from skysieve.catalog.photometry.magnitudes import Magnitudes, within
from skysieve.catalog.photometry.reddening import Reddening, dereddening_note, find_reddening
from skysieve.catalog.stars import colour_band, usual_reference_band
from skysieve.config.catalog import CutSettings, PhotometrySettings
from skysieve.errors import InputError


@dataclass(frozen=True)
class StarFile(ReadingPlan):
    magnitudes: Magnitudes
    kind: str
    """The kind of magnitude that colours are made from."""
    bands: tuple[str, ...]
    reference_band: str
    cut_kind: str
    reddening: Reddening | None
    type_role: str | None
    star_labels: frozenset[str]
    flag_roles: Mapping[str, str]
    """The flags that a star must have, each with the name of its cut."""
    has_concentration: bool
    limits: MagnitudeLimits
    extras: tuple[str, ...]

    def describe_photometry(self) -> str:
        """Files that are read together must agree in this."""
        state = ", with extinction" if self.reddening and self.kind != "dereddened" else ""
        return f"{self.kind} magnitudes in {', '.join(self.bands)}{state}"

    def mag(self, rows: Rows, band: str) -> Floats:
        """Return the dereddened magnitude that colours are made from."""
        measured, _, colour = band.partition("+")
        mags = self.dereddened(rows, self.kind, measured)
        if colour:
            mags += within(rows.numbers(colour), -9, 9.9)
        return mags

    def dereddened(self, rows: Rows, kind: str, band: str) -> Floats:
        mags = self.magnitudes.read(rows, kind, band)
        if self.reddening and kind != "dereddened":
            mags -= self.reddening.extinction(rows, band)
        return mags

    def concentration(self, rows: Rows) -> Floats:
        """Return PSF minus exponential magnitude, which is near 0 for a point source."""
        psf, exp = (self.magnitudes.read(rows, k, self.reference_band) for k in ("psf", "exp"))
        return psf - exp

    def ebv(self, rows: Rows) -> Floats:
        if self.reddening:
            return self.reddening.ebv(rows)
        return np.full(len(rows), np.nan, np.float32)


def _choose_kind(magnitudes: Magnitudes, can_deredden: bool) -> str:
    kinds = magnitudes.require_kinds()
    if wanted := magnitudes.settings.star_magnitudes:
        if not magnitudes.bands(wanted):
            raise InputError(
                f"photometry.star_magnitudes: {magnitudes.file.path} has no {wanted} magnitudes. "
                f"It has {', '.join(kinds)}."
            )
        return wanted
    return max(
        kinds,
        key=lambda kind: (
            kind in ("plain", "dereddened") and magnitudes.is_chosen(kind),
            len(magnitudes.bands(kind)),
            magnitudes.is_chosen(kind),
            can_deredden or kind == "dereddened",
        ),
    )


def _reference_band(path: str, bands: tuple[str, ...], wanted: str | None) -> str:
    if wanted and wanted not in bands:
        raise InputError(
            f"photometry.reference_band: {path} has no {wanted} band. It has {', '.join(bands)}."
        )
    return wanted or usual_reference_band(bands)


def _choose_type(sample: Rows, cuts: CutSettings) -> tuple[str | None, list[str]]:
    file = sample.file
    if not cuts.by_type:
        return None, ["The cut on type is turned off."]
    role = file.first_role(*TYPE_ROLES)
    if role is None:
        return None, ["The cut on type was skipped: there is no type column."]
    if cuts.star_types or is_understood(sample, role):
        return role, []
    if has_label(sample, role, {""}).all():
        return None, [f"The cut on type was skipped: `{file.roles[role]}` is empty."]
    values = sorted({label(value) for value in sample.column(role).to_pylist()} - {""})
    raise InputError(
        f"{file.path}: `{file.roles[role]}` holds {listing(values, 6)}, and it is not known which "
        "mean a star. List those in `cuts.star_types`, or set `cuts.by_type` to false."
    )


def plan_stars(sample: Rows, photometry: PhotometrySettings, cuts: CutSettings) -> StarFile:
    """Decide how to read a file's stars, and check that on its first rows."""
    file = sample.file
    if position_roles(file) is None:
        raise InputError(
            f"{file.path} has no columns that are known as RA and Dec, or as Galactic l and b. "
            f"Its columns are {listing(file.names)}. Name them, as in "
            "`columns: {ra: NAME, dec: NAME}`."
        )
    read_positions(sample)
    magnitudes = Magnitudes(file, photometry)
    can_deredden = photometry.deredden and find_reddening(magnitudes, sample, file.bands)
    kind = _choose_kind(magnitudes, bool(can_deredden))
    bands = magnitudes.bands(kind)
    magnitudes.require_bands(bands)
    reddening = find_reddening(magnitudes, sample, bands) if can_deredden else None
    reference = _reference_band(file.path, bands, photometry.reference_band)
    has_psf, has_exp = (bool(magnitudes.role(other, reference)) for other in ("psf", "exp"))
    # An observed PSF magnitude cannot be mixed with colours that came dereddened.
    cut_kind = "psf" if has_psf and (reddening or kind != "dereddened") else kind
    for band in bands:
        magnitudes.check(sample, kind, band)
    magnitudes.check(sample, cut_kind, reference)

    if len(bands) == 1 and (colour := file.first_role("bp_rp", "g_rp", "bp_g")):
        bands = (colour_band(reference, colour), reference)
    extras = astrometry_in(file)
    for name in extras:
        read_astrometry(sample, name)
    usual = (-np.inf, np.inf) if "pmra" in extras else PAPER_RANGE
    limits = MagnitudeLimits(reference, (cuts.bright_mag, cuts.faint_mag), usual)

    type_role, type_notes = _choose_type(sample, cuts)
    notes = [
        f"Colours use {kind} magnitudes in {', '.join(bands)}. "
        f"Magnitude cuts use the {cut_kind} magnitude in {reference}.",
        dereddening_note(magnitudes, kind == "dereddened", reddening),
        *type_notes,
    ]
    if cuts.max_concentration is None:
        notes.append("The cut on concentration is turned off.")
    elif not (has_psf and has_exp):
        notes.append(
            "The cut on concentration was skipped: it needs PSF and exponential magnitudes "
            f"in {reference}."
        )
    flags = {}
    if "primary" in file.roles:
        flags["primary"] = "not the primary detection"
    if cuts.clean_only and "clean" in file.roles:
        flags["clean"] = "photometry not clean"
    elif cuts.clean_only:
        notes.append("The cut on clean photometry was skipped: there is no `clean` column.")
    labels = map(label, cuts.star_types) if cuts.star_types else star_labels(type_role or "type")
    plan = StarFile(
        file, tuple(notes), magnitudes, kind, bands, reference, cut_kind, reddening, type_role,
        frozenset(labels), flags, has_psf and has_exp, limits, extras,
    )  # fmt: skip
    for band in bands:
        plan.mag(sample, band)
    return plan
