"""Settings for `tails`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from skysieve.config.base import SafeName, Section
from skysieve.config.catalog import Columns, CutSettings, PhotometrySettings, RegionBox
from skysieve.config.king import KingSettings
from skysieve.config.paper import PaperSettings
from skysieve.config.simulation import SimulatedStars
from skysieve.config.sources import BY_KIND, SIMULATED, Files, Sdss, listed

MAX_REGIONS = 1000

TailsMethod = Literal["likelihood-ratio", "paper", "matched-filter"]
StarSource = Annotated[Files | Sdss | Annotated[SimulatedStars, SIMULATED], BY_KIND]


class Cluster(Section):
    ra: float = Field(ge=-360, le=360)
    """Right ascension of the centre, in ICRS degrees."""
    dec: float = Field(ge=-90, le=90)
    """Declination of the centre, in ICRS degrees."""


class SampleSettings(Section):
    candidate_radius_deg: float | None = Field(None, gt=0, le=5)
    """Stars within this radius are cluster candidates. Default: from the radial profile."""
    field_radius_deg: float | None = Field(None, gt=0, le=30)
    """Field stars are drawn beyond this radius. Default: 1 deg, or less in a small field."""


class TailsSettings(Section):
    catalog: StarSource
    """A file, glob or list of files; `{sdss: DR17}`; or `{simulate: pal5}`."""
    cluster: Cluster
    methods: Annotated[tuple[TailsMethod, ...], BeforeValidator(listed), Field(min_length=1)] = (
        "likelihood-ratio",
    )
    """The methods to run. The first one leads the report."""
    columns: Columns = Field(default_factory=dict)
    """Role to column name, where recognition needs help."""
    regions: dict[SafeName, RegionBox] | None = Field(None, min_length=1, max_length=MAX_REGIONS)
    """Named RA/Dec boxes that may overlap, scored in parallel. Default: automatic tiles."""
    tiles: int | None = Field(None, ge=1, le=MAX_REGIONS)
    """The number of automatic tiles. Default: from the catalogue's size."""
    smoothing_arcmin: float | None = Field(None, ge=1, le=120)
    """Gaussian sigma of the maps. Default: from the density of stars."""
    photometry: PhotometrySettings = Field(default_factory=PhotometrySettings)
    cuts: CutSettings = Field(default_factory=CutSettings)
    sample: SampleSettings = Field(default_factory=SampleSettings)
    paper: PaperSettings = Field(default_factory=PaperSettings)
    king: KingSettings = Field(default_factory=KingSettings)
