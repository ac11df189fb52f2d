"""Settings for catalogues that are downloaded."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from skysieve.config.base import Section
from skysieve.config.catalog import RegionBox


class ArchiveSource(Section):
    """What every archive takes."""


def _release_name(release: Any) -> Any:
    return f"DR{str(release).strip().upper().removeprefix('DR').strip()}"


class SdssSource(ArchiveSource):
    sdss: Annotated[str, BeforeValidator(_release_name), Field(pattern=r"^DR([89]|[12][0-9])$")]
    """The data release, such as DR17. DR8 and later."""
    field_deg: float | None = Field(None, gt=0, le=90)
    """Stars: the side of a square field about the cluster. Default: the `regions`, or 10."""
    box: RegionBox | None = None
    """The RA/Dec box to download. Default: the stars' field, or the whole sky for galaxies."""
    url: str | None = Field(None, pattern=r"^https?://\S+$")
    """The SQL search address of a mirror. Default: SkyServer's for the release."""
    queries_per_minute: float = Field(50, gt=0, le=60_000)
    """The most queries to send in a minute. SkyServer allows 60."""
    attempts: int = Field(8, ge=1, le=100)
    """How often to try a query before giving up."""
    cache: str = "downloads"
    """The folder that keeps tiles between runs."""

    @model_validator(mode="after")
    def _has_one_extent(self) -> Self:
        if self.field_deg is not None and self.box is not None:
            raise ValueError("give `field_deg` or `box`, not both")
        return self
