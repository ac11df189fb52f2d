"""Settings for catalogues that are downloaded."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from skysieve.config.base import Section
from skysieve.config.catalog import RegionBox

ARCHIVE_KEYS = ("sdss", "gaia", "des", "delve", "legacy")
EXTENT_KEYS = ("radius_deg", "field_deg", "box")
# The oldest release that SkyServer's source serves at its present address.
_OLDEST_ON_SKYSERVER = 12


def _release_name(release: Any) -> Any:
    return f"DR{str(release).strip().upper().removeprefix('DR').strip()}"


_RELEASE = BeforeValidator(_release_name)


class ArchiveSource(Section):
    sdss: Annotated[str, Field(pattern=r"^DR([89]|[12][0-9])$"), _RELEASE] | None = None
    """An SDSS data release, such as DR17. DR8 to DR11 need a `url`."""
    gaia: Annotated[Literal["DR3"], _RELEASE] | None = None
    """Gaia, from ESA. Stars only."""
    des: Annotated[Literal["DR2"], _RELEASE] | None = None
    """The Dark Energy Survey, from NOIRLab's Data Lab."""
    delve: Annotated[Literal["DR2"], _RELEASE] | None = None
    """DELVE, from Data Lab."""
    legacy: Annotated[Literal["DR10"], _RELEASE] | None = None
    """The Legacy Surveys, from Data Lab."""
    radius_deg: float | None = Field(None, gt=0, le=45)
    """Stars: the radius of a circular field about the cluster."""
    field_deg: float | None = Field(None, gt=0, le=90)
    """Stars: the side of a square field about the cluster. Default: the `regions`, or 10."""
    box: RegionBox | None = None
    """The RA/Dec box to download. Default: the stars' field, or all of SDSS for galaxies."""
    url: str | None = Field(None, pattern=r"^https?://\S+$")
    """The address of a mirror: SQL search for SDSS, TAP for the rest. Default: the archive's."""
    queries_per_minute: float = Field(50, gt=0, le=60_000)
    """The most queries to send in a minute. SkyServer allows 60."""
    attempts: int = Field(8, ge=1, le=100)
    """How often to try a query before giving up."""
    cache: str = "downloads"
    """The folder that keeps downloaded parcels between runs."""

    @property
    def survey(self) -> str:
        return next(key for key in ARCHIVE_KEYS if getattr(self, key))

    @property
    def release(self) -> str:
        return str(getattr(self, self.survey))

    @model_validator(mode="after")
    def _names_one_download(self) -> Self:
        for keys in (ARCHIVE_KEYS, EXTENT_KEYS):
            if len(given := [key for key in keys if getattr(self, key)]) > 1:
                raise ValueError(f"give `{given[0]}` or `{given[1]}`, not both")
        if not any(getattr(self, key) for key in ARCHIVE_KEYS):
            raise ValueError("name a release, as in {sdss: DR17} or {gaia: DR3}")
        if self.sdss and int(self.sdss[2:]) < _OLDEST_ON_SKYSERVER and not self.url:
            raise ValueError(
                f"SkyServer has no SQL search address for {self.sdss}. Use "
                f"DR{_OLDEST_ON_SKYSERVER} or later, or give a mirror's `url`"
            )
        return self
