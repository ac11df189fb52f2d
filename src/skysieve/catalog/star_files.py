"""How one file gives stars: which magnitudes, which extinction and which cuts."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.columns.aliases import sounds_dereddened
from skysieve.catalog.columns.astrometry import astrometry_in, astrometry_note, read_astrometry
from skysieve.catalog.columns.positions import position_roles, read_positions
from skysieve.catalog.columns.roles import listing
from skysieve.catalog.columns.rows import CatalogFile, ReadingPlan, Rows
from skysieve.catalog.columns.source_types import (
    TYPE_ROLES,
    has_label,
    is_understood,
    label,
    star_labels,
)
from skysieve.catalog.photometry.depth import MagnitudeLimits
from skysieve.catalog.photometry.magnitudes import Magnitudes, within
from skysieve.catalog.photometry.reddening import Reddening, dereddening_note, find_reddening
from skysieve.catalog.stars import colour_band, usual_reference_band
from skysieve.config.catalog import CutSettings, PhotometrySettings
from skysieve.errors import InputError
from skysieve.surveys import (
    DEEP_LIMITS,
    NO_BRIGHT_LIMIT,
    NO_LIMITS,
    SDSS_LIMITS,
    SURVEYS,
    UGRIZY,
    QualityCut,
)


def read_colour(rows: Rows, role: str) -> Floats:
    """Return a colour column. No star is as blue or as red as its placeholders."""
    return within(rows.numbers(role), -9, 9.9)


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
    quality: tuple[QualityCut, ...]
    extended_kind: str | None
    """What the cut on concentration compares with the PSF magnitude, if the file has both."""
    limits: MagnitudeLimits
    extras: tuple[str, ...]

    def describe_photometry(self) -> str:
        """Files that are read together must agree in this."""
        came_dereddened = self.magnitudes.came_dereddened(self.kind, self.reference_band)
        corrected = self.kind != "dereddened" and (self.reddening or came_dereddened)
        state = ", with extinction" if corrected else ""
        return f"{self.kind} magnitudes in {', '.join(self.bands)}{state}"

    def mag(self, rows: Rows, band: str) -> Floats:
        """Return the dereddened magnitude that colours are made from."""
        measured, _, colour = band.partition("+")
        mags = self.dereddened(rows, self.kind, measured)
        if colour:
            mags += read_colour(rows, colour)
            if self.reddening and not sounds_dereddened(self.file.roles[colour], ()):
                blue, red = (self.reddening.extinction(rows, b) for b in colour.upper().split("_"))
                mags -= blue - red
        return mags

    def dereddened(self, rows: Rows, kind: str, band: str) -> Floats:
        mags = self.magnitudes.read(rows, kind, band)
        if self.reddening and not self.magnitudes.came_dereddened(kind, band):
            mags -= self.reddening.extinction(rows, band)
        return mags

    def concentration(self, rows: Rows) -> Floats:
        """Return PSF minus extended magnitude, which is near 0 for a point source."""
        kinds = (self.cut_kind if self.cut_kind == "plain" else "psf", self.extended_kind or "")
        psf, extended = (self.magnitudes.read(rows, kind, self.reference_band) for kind in kinds)
        return psf - extended

    def ebv(self, rows: Rows) -> Floats:
        if self.reddening:
            return self.reddening.ebv(rows)
        return np.full(len(rows), np.nan, np.float32)


def _choose_kind(magnitudes: Magnitudes, can_deredden: bool) -> str:
    kinds = magnitudes.require_kinds()
    if wanted := magnitudes.settings.star_magnitudes:
        corrected = [k for k in kinds if magnitudes.all_dereddened(k, magnitudes.bands(k))]
        if wanted == "dereddened" and corrected and wanted not in kinds:
            return corrected[0]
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
            can_deredden or magnitudes.all_dereddened(kind, magnitudes.bands(kind)),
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


def _choose_concentration(
    magnitudes: Magnitudes, cut_kind: str, band: str, cuts: CutSettings
) -> tuple[str | None, list[str]]:
    survey = magnitudes.file.survey or SURVEYS["sdss"]
    kind = survey.extended_kind
    # VizieR's copy of Pan-STARRS calls its PSF magnitudes plain gmag and so on.
    has_psf = magnitudes.role("psf", band) or (kind, cut_kind) == ("auto", "plain")
    found = kind if has_psf and magnitudes.role(kind, band) else None
    if cuts.max_concentration is None:
        return found, ["The cut on concentration is turned off."]
    if found or not survey.is_ugrizy:
        return found, []
    needs = f"PSF and {'exponential' if kind == 'exp' else 'Kron'} magnitudes in {band}"
    return None, [f"The cut on concentration was skipped: it needs {needs}."]


def _choose_flags(
    file: CatalogFile, cuts: CutSettings
) -> tuple[dict[str, str], tuple[QualityCut, ...], list[str]]:
    flags = {"primary": "not the primary detection"} if "primary" in file.roles else {}
    if not cuts.clean_only:
        return flags, (), []
    if "clean" in file.roles:
        flags["clean"] = "photometry not clean"
    wanted = file.survey.quality if file.survey else ()
    quality = tuple(cut for cut in wanted if cut.role in file.roles)
    if quality or "clean" in flags:
        return flags, quality, []
    absent = " or ".join(f"`{cut.role}`" for cut in wanted) or "`clean`"
    return flags, (), [f"The cut on clean photometry was skipped: there is no {absent} column."]


def _usual_limits(file: CatalogFile, band: str) -> tuple[float, float | None]:
    if file.survey and file.survey.limits in (SDSS_LIMITS, NO_LIMITS):
        return file.survey.limits
    # Stars that were chosen for their motions all count, whoever measured their colours.
    if "pmra" in file.roles:
        return DEEP_LIMITS
    if file.survey:
        return file.survey.limits
    return SDSS_LIMITS if band in UGRIZY else NO_BRIGHT_LIMIT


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
    colour = file.first_role("bp_rp", "g_rp", "bp_g") if bands == ("G",) else None
    reddened = colour.upper().split("_") if colour else []
    reddening = None
    if can_deredden:
        reddening = find_reddening(magnitudes, sample, [*dict.fromkeys([*bands, *reddened])])
    else:
        magnitudes.require_one_state(kind, bands)
    reference = _reference_band(file.path, bands, photometry.reference_band)
    came_dereddened = magnitudes.all_dereddened(kind, bands)
    cut_kind = kind
    # An observed PSF magnitude cannot be mixed with colours that came dereddened.
    if magnitudes.role("psf", reference) and (
        reddening or came_dereddened == magnitudes.came_dereddened("psf", reference)
    ):
        cut_kind = "psf"
    for band in bands:
        magnitudes.check(sample, kind, band)
    magnitudes.check(sample, cut_kind, reference)
    extras = astrometry_in(file)
    for name in extras:
        read_astrometry(sample, name)

    type_role, type_notes = _choose_type(sample, cuts)
    extended_kind, concentration_notes = _choose_concentration(
        magnitudes, cut_kind, reference, cuts
    )
    flags, quality, flag_notes = _choose_flags(file, cuts)
    source = f"`{file.roles[colour]}`" if colour else f"{kind} magnitudes in {', '.join(bands)}"
    notes = (
        file.survey_note(),
        f"Colours use {source}. Magnitude cuts use the {cut_kind} magnitude in {reference}.",
        *magnitudes.unit_notes((kind, cut_kind), bands),
        *astrometry_note(file),
        dereddening_note(magnitudes, came_dereddened, reddening),
        *type_notes,
        *concentration_notes,
        *flag_notes,
    )
    labels = map(label, cuts.star_types) if cuts.star_types else star_labels(type_role or "type")
    asked = (cuts.bright_mag, cuts.faint_mag)
    plan = StarFile(
        file=file,
        notes=notes,
        magnitudes=magnitudes,
        kind=kind,
        bands=(colour_band(reference, colour), reference) if colour else bands,
        reference_band=reference,
        cut_kind=cut_kind,
        reddening=reddening,
        type_role=type_role,
        star_labels=frozenset(labels),
        flag_roles=flags,
        quality=quality,
        extended_kind=extended_kind,
        limits=MagnitudeLimits(reference, asked, _usual_limits(file, reference)),
        extras=extras,
    )
    for band in plan.bands:
        plan.mag(sample, band)
    return plan
