"""Settings for reading and cutting catalogues."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from skysieve.config.base import RISING, Section

MAX_BANDS = 12

Columns = dict[str, str | None]
Band = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9]*$", max_length=16)]
Magnitude = Annotated[float, Field(ge=4, le=36)]
SurveyName = Literal["sdss", "sdss-dr12", "panstarrs", "des", "legacy", "rubin", "gaia"]
MagnitudeKind = Literal["psf", "dereddened", "model", "plain", "cmodel", "auto", "petrosian"]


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
    """The bands to read, from blue to red. Default: those of u, g, r, i, z, y that are there."""
    star_magnitudes: MagnitudeKind | None = None
    """The kind of magnitude for stars' colours. Default: the kind with most bands, PSF first."""
    survey: SurveyName | None = None
    """Sets extinction coefficients and the flux unit. Default: from the column names."""
    flux_unit: Literal["nanomaggy", "maggy", "nJy", "uJy", "mJy", "Jy"] | None = None
    """The unit of flux columns. Default: the file's own, or the survey's."""
    deredden: bool = True
    """Set to false if the magnitudes are already dereddened but their names do not say so."""
    dust_map: str | None = None
    """A local E(B-V) map, for files without extinction: HEALPix, or FITS images (a glob)."""
    extinction_coefficients: dict[Band, Annotated[float, Field(ge=0, le=20)]] = Field(
        default_factory=dict
    )
    """Extinction per unit of E(B-V), by band. Default: the survey's."""


class CutSettings(Section):
    by_type: bool = True
    """Keep only the sources that the catalogue's type column calls stars."""
    star_types: tuple[int | str, ...] | None = Field(None, min_length=1)
    """The values of the type column that mean a star. Default: 6, STAR or PSF."""
    max_concentration: float | None = Field(0.05, gt=0, le=5)
    """Stars have PSF minus exponential magnitude below this. Null turns the cut off."""
    bright_mag: Magnitude | None = None
    """The bright limit in the reference band. Default: 14, or less in a bright catalogue."""
    faint_mag: Magnitude | None = None
    """The faint limit. Default: 22 in r; from the counts in a deeper survey or another band."""
    clean_only: bool = False
    """Keep only the sources with SDSS's `clean` flag."""

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.bright_mag and self.faint_mag and self.bright_mag >= self.faint_mag:
            raise ValueError("`bright_mag` must be less than `faint_mag`")
        return self
