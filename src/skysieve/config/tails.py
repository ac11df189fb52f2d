"""Settings for `tails`."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, field_validator, model_validator

from skysieve.config.base import MAX_NETWORKS, HiddenLayers, SafeName, Section
from skysieve.config.catalog import Columns, CutSettings, PhotometrySettings, RegionBox
from skysieve.config.king import KingSettings
from skysieve.config.known_clusters import is_known, look_up
from skysieve.config.simulation import SimulatedSource
from skysieve.config.sources import BY_KIND, SIMULATED, Archive, Files, listed
from skysieve.config.zou2009 import PaperSettings

MAX_REGIONS = 1000
MAX_CLUSTERS = 2000

TailsMethod = Literal["likelihood-ratio", "paper", "matched-filter"]
StarSource = Annotated[Files | Archive | Annotated[SimulatedSource, SIMULATED], BY_KIND]


class Cluster(Section):
    ra: float = Field(ge=-360, le=360)
    """Right ascension of the centre, in ICRS degrees."""
    dec: float = Field(ge=-90, le=90)
    """Declination of the centre, in ICRS degrees."""
    name: str | None = Field(None, pattern=r"^\w[\w.+ -]*$", max_length=80)
    """What the results call it. Without `ra` and `dec`, the rest come from the built-in table."""
    distance_kpc: float | None = Field(None, gt=0, le=1000)
    """Distance from the Sun. It gives the radii in parsecs."""
    pmra: float | None = Field(None, ge=-1000, le=1000)
    """Proper motion in RA, times cos(Dec), in mas/yr. Only a guide: the data decide."""
    pmdec: float | None = Field(None, ge=-1000, le=1000)
    """Proper motion in Dec, in mas/yr."""
    radial_velocity_kms: float | None = Field(None, ge=-1000, le=1000)
    """Heliocentric velocity along the line of sight."""
    mass_msun: float | None = Field(None, gt=0, le=1e9)
    """With a distance, a motion and a velocity, it gives the Jacobi radius."""

    @model_validator(mode="before")
    @classmethod
    def _known_by_name(cls, values: Any) -> Any:
        values = {"name": values} if isinstance(values, str) else values
        if isinstance(values, dict) and values.get("name") and not {"ra", "dec"} & set(values):
            return look_up(str(values["name"])) | values
        return values


def _as_list(clusters: Any) -> Any:
    is_one = isinstance(clusters, dict) or (isinstance(clusters, str) and is_known(clusters))
    return [clusters] if is_one else clusters


NamedCluster = Annotated[
    Cluster, BeforeValidator(lambda value: value, json_schema_input_type=Cluster | str)
]
Clusters = Annotated[
    Annotated[tuple[NamedCluster, ...], Field(min_length=1, max_length=MAX_CLUSTERS), Tag("<list>")]
    | Annotated[str, Tag("<text>")],
    Discriminator(lambda value: "<text>" if isinstance(value, str) else "<list>"),
    BeforeValidator(_as_list),
]


class StreamSettings(Section):
    members: str
    """A table of five or more likely members, with identifiers, or `ra` and `dec`."""
    distance_kpc: float | None = Field(None, gt=0, le=1000)
    """At the middle seed. It only turns the fitted changes in distance into distances."""


class SampleSettings(Section):
    candidate_radius_deg: float | None = Field(None, gt=0, le=5)
    """Stars within this radius are cluster candidates. Default: from the radial profile."""
    field_radius_deg: float | None = Field(None, gt=0, le=30)
    """Field stars are drawn beyond this radius. Default: 1 deg, or less in a small field."""


class FootprintSettings(Section):
    mask: str | None = None
    """A FITS image with a celestial WCS. Only sky where it is above 0 is used."""
    hole_stars: float = Field(12, ge=8, le=10_000)
    """An empty square counts as a hole if it should have held this many stars."""
    overdensity_sigma: float = Field(6, ge=4)
    """Compact overdensities of stars above this significance are masked."""


class FilterSettings(Section):
    max_members: int = Field(3000, ge=100)
    """In a richer cluster, only the outermost, least crowded members are learned from."""
    max_field_stars: int = Field(100_000, ge=1000, le=400_000)
    """This many of the sampled field stars, nearest first, describe the field."""
    max_weight: float = Field(60, gt=1, le=10_000)
    """The cap on the ratio of cluster to field density, so that no few stars rule the map."""


class LikelihoodRatioSettings(FilterSettings):
    hidden_layers: HiddenLayers = (10, 8)
    """Neurons in each hidden layer."""
    networks_per_fold: int | None = Field(None, ge=1, le=MAX_NETWORKS // 5)
    """Networks for each of the five folds of stars. Default: 3, or 1 with motions or under 10,000
    field stars."""
    epochs: int | None = Field(None, ge=1, le=1000)
    """Levenberg-Marquardt steps per network. Default: 40, or 25 with under 10,000 field stars."""
    weight_decay: float = Field(0.6, gt=0)
    """The penalty on squared weights, against the cross-entropy summed over stars."""


class TracingSettings(Section):
    background_deg: float = Field(1.5, ge=0.5, le=20)
    """Gaussian sigma of the window in which the background is fitted with a plane."""
    false_alarm: float = Field(0.01, gt=0, le=0.2)
    """The greatest chance that a field without tails gives a detection."""
    feature_false_alarm: float = Field(0.05, ge=0.001, le=0.5)
    """The chance that a smooth tail is given a clump, and likewise a gap."""
    particles: int = Field(20_000, ge=1000, le=200_000)
    """Trial tails that the search follows at once."""


class MemberSettings(Section):
    min_probability: float = Field(0.3, ge=0.01, lt=1)
    """members.ecsv lists the stars whose membership is at least this."""
    parallax_zero_point_mas: float = Field(-0.017, ge=-1, le=1)
    """Subtracted from the cluster's parallax. The default is Gaia DR3's. Use -0.029 for DR2, and
    0 for a catalogue that is already corrected."""
    systematic_parallax_mas: float = Field(0.02, ge=0, le=10)
    """Added in quadrature to the error of the cluster's parallax. The default is for Gaia DR3."""
    systematic_motion_mas_yr: float = Field(0.025, ge=0, le=10)
    """Likewise for its proper motion."""


class InjectionSettings(Section):
    densities_per_deg: tuple[Annotated[float, Field(gt=0, le=100_000)], ...] | None = Field(
        None, min_length=1, max_length=50
    )
    """Linear densities of the injected tails, in place of `sigmas`."""
    sigmas: tuple[Annotated[float, Field(gt=0, le=100)], ...] = Field(
        (3, 5, 6.5, 8, 10, 13), min_length=1, max_length=50
    )
    """Their densities, as the signal-to-noise that they would have along a known track."""
    length_deg: float | None = Field(None, gt=0, le=60)
    """Their length beyond the cluster's edge. Default: 5 deg, or less in a small field."""
    width_deg: float = Field(0.15, ge=0.01, le=1)
    """Their Gaussian sigma."""
    trials: int = Field(20, ge=1, le=1000)
    """Tails injected at each density."""


class TailsSettings(Section):
    catalog: StarSource
    """A file, glob or list of files; an archive, such as `{gaia: DR3}`; or `{simulate: ...}`."""
    cluster: NamedCluster | None = None
    """A globular cluster's name, such as `M92`, or `{ra: ..., dec: ...}`."""
    clusters: Clusters | None = None
    """In place of `cluster`: a list of them, `all` the known ones, or the path of a table."""
    stream: StreamSettings | None = None
    """In place of `cluster`: a stream to grow from a few of its stars."""
    methods: Annotated[tuple[TailsMethod, ...], BeforeValidator(listed), Field(min_length=1)] = (
        "likelihood-ratio",
    )
    """The methods to run. The first one leads the report."""
    radius_deg: float | None = Field(None, gt=0, le=75)
    """Use only the stars this near the cluster. Default: all, or 8 for a HATS folder without
    `regions` and for one catalogue that `clusters` share."""
    astrometry: bool = True
    """Use proper motions and parallaxes, where the catalogue has them."""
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
    footprint: FootprintSettings = Field(default_factory=FootprintSettings)
    likelihood_ratio: LikelihoodRatioSettings = Field(default_factory=LikelihoodRatioSettings)
    matched_filter: FilterSettings = Field(default_factory=FilterSettings)
    paper: PaperSettings = Field(default_factory=PaperSettings)
    tracing: TracingSettings = Field(default_factory=TracingSettings)
    members: MemberSettings = Field(default_factory=MemberSettings)
    injection: InjectionSettings = Field(default_factory=InjectionSettings)
    king: KingSettings = Field(default_factory=KingSettings)

    @field_validator("methods")
    @classmethod
    def _distinct(cls, methods: tuple[str, ...]) -> tuple[str, ...]:
        if len(set(methods)) < len(methods):
            raise ValueError("a method is listed twice")
        return methods

    @model_validator(mode="after")
    def _has_one_of_each_alternative(self) -> Self:
        if self.regions and self.tiles:
            raise ValueError("give `regions` or `tiles`, not both")
        if sum(each is not None for each in (self.cluster, self.clusters, self.stream)) != 1:
            raise ValueError("give either `cluster` or `clusters`, or else `stream`")
        if self.stream and self.methods != ("likelihood-ratio",):
            raise ValueError("only the method `likelihood-ratio` can grow a `stream`")
        if self.stream and self.radius_deg:
            raise ValueError("`radius_deg` needs a cluster. For a `stream`, give `regions`")
        return self
