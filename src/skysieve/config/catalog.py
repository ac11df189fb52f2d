"""Settings for reading and cutting catalogues."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from skysieve.config.base import RISING, Section
from skysieve.surveys import SURVEYS

MAX_BANDS = 40


def _band(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,23}", name):
        raise ValueError(
            f"{name!r} cannot name a band: use up to 24 letters, digits, `_`, `.` or `-`, and give "
            "its column in `columns`"
        )
    return name


def _survey(name: str) -> str:
    key = name.lower().replace("pan-starrs", "panstarrs")
    if key not in SURVEYS:
        raise ValueError(f"{name!r} is not one of {', '.join(SURVEYS)}")
    return key


Columns = dict[str, str | None]
Band = Annotated[str, AfterValidator(_band)]
Magnitude = Annotated[float, Field(ge=1, le=36)]
SurveyName = Annotated[str, AfterValidator(_survey), Field(json_schema_extra={"enum": [*SURVEYS]})]
MagnitudeKind = Literal[
    "psf", "dereddened", "model", "plain", "cmodel", "auto", "petrosian", "sof", "gaap"
]


class RegionBox(Section):
    ra: tuple[Annotated[float, Field(ge=-360, le=360)], Annotated[float, Field(ge=-360, le=720)]]
    """Western and eastern edge in degrees. `[350, 10]` and `[-10, 10]` both cross RA 0."""
    dec: Annotated[
        tuple[Annotated[float, Field(ge=-90, le=90)], Annotated[float, Field(ge=-90, le=90)]],
        RISING,
    ]
    """Southern and northern edge in degrees."""

    @model_validator(mode="after")
    def _has_width(self) -> Self:
        if self.ra[0] == self.ra[1]:
            raise ValueError("the two `ra` edges are equal; the whole circle is [0, 360]")
        return self


class PhotometrySettings(Section):
    reference_band: Band | None = None
    """The band that magnitude cuts use. Default: r, or the band nearest to it."""
    bands: tuple[Band, ...] | None = Field(None, min_length=1, max_length=MAX_BANDS)
    """The bands to read, from blue to red. Default: the survey's, or those of u, g, r, i, z, y."""
    star_magnitudes: MagnitudeKind | None = None
    """The kind of magnitude for stars' colours. Default: the kind with most bands, PSF first."""
    survey: SurveyName | None = None
    """Sets the bands, extinction, flux unit, cuts and limits. Default: from the column names."""
    flux_unit: Literal["nanomaggy", "maggy", "nJy", "uJy", "mJy", "Jy"] | None = None
    """The unit of flux columns. Default: the file's own, or the one that their names show."""
    flux_zero_point: float | None = Field(None, ge=-60, le=60)
    """The AB magnitude of a flux of 1, for any other unit."""
    deredden: bool = True
    """Set to false if the magnitudes are already dereddened but their names do not say so."""
    dust_map: str | None = None
    """A local E(B-V) map, for files without extinction: HEALPix, or FITS images (a glob)."""
    extinction_coefficients: dict[Band, Annotated[float, Field(ge=0, le=20)]] = Field(
        default_factory=dict
    )
    """Extinction per unit of E(B-V), by band. Default: the survey's."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.flux_unit and self.flux_zero_point is not None:
            raise ValueError("give `flux_unit` or `flux_zero_point`, not both")
        if self.bands and len(set(self.bands)) < len(self.bands):
            raise ValueError("`bands` names a band twice")
        return self


class CutSettings(Section):
    by_type: bool = True
    """Keep only the sources that the catalogue's type column calls stars."""
    star_types: tuple[int | str, ...] | None = Field(None, min_length=1)
    """The values of the type column that mean a star. Default: 6, STAR or PSF."""
    max_concentration: float | None = Field(0.05, gt=0, le=5)
    """Stars have PSF minus exponential (or Kron) magnitude below this. Null turns it off."""
    bright_mag: Magnitude | None = None
    """The bright limit in the reference band. Default: 14 in SDSS, and otherwise none."""
    faint_mag: Magnitude | None = None
    """The faint limit. Default: the survey's, which is 22 in SDSS's r and none in Gaia."""
    clean_only: bool = False
    """Apply the survey's quality cuts, such as SDSS's `clean` flag or Gaia's RUWE."""

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.bright_mag and self.faint_mag and self.bright_mag >= self.faint_mag:
            raise ValueError("`bright_mag` must be less than `faint_mag`")
        return self
