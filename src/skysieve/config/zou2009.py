"""Settings for the `paper` method of `tails`. The defaults are those of Zou et al. (2009)."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from skysieve.config.base import MAX_LAYER_WIDTH, RISING, HiddenLayers, NetworkCount, Section
from skysieve.config.catalog import RegionBox


def _two_bands(bands: tuple[str, str]) -> tuple[str, str]:
    if bands[0] == bands[1]:
        raise ValueError("a colour needs two different bands")
    return bands


def _odd(width: int) -> int:
    if width % 2 == 0:
        raise ValueError("give an odd number, so that the window has a centre")
    return width


Interval = Annotated[tuple[float, float], RISING]
Colour = Annotated[tuple[str, str], AfterValidator(_two_bands)]
Polygon = Annotated[tuple[tuple[float, float], ...], Field(min_length=3, max_length=20_000)]
Factors = Annotated[tuple[Annotated[float, Field(ge=0.1, le=10)], ...], Field(max_length=10)]
Side = Literal["north", "east", "south", "west"]


class DiagramSettings(Section):
    colour: Colour
    """The two bands of the colour: `[r, i]` is r - i."""
    magnitude: str
    """The band on the other axis."""
    polygons: tuple[Polygon, ...] | None = Field(None, min_length=1, max_length=1000)
    """Enclosures, each a list of [colour, magnitude] corners. Default: derived from the excess
    of candidates over the field."""


class TurnoffBox(Section):
    magnitude: Interval = (19.5, 21.0)
    """The box's ends on the first diagram's magnitude axis."""
    colour: Interval = (0.05, 0.18)
    """Its ends on that diagram's colour axis. Unused where there is no diagram."""


class SelectionSettings(Section):
    diagrams: tuple[DiagramSettings, ...] | None = Field(None, max_length=6)
    """Cluster stars are the candidates enclosed in all of these. Default: (r - i, r) and
    (g - r, g), or as near to them as the catalogue's bands allow."""
    min_cluster_share: float = Field(0.5, ge=0.05, le=0.95)
    """A derived enclosure holds the colours at which this share of candidates is excess."""
    turnoff_box: TurnoffBox | None = None
    """Field stars are drawn until this box holds as many of them as of cluster stars. Default:
    19.5 < r < 21 and 0.05 < r - i < 0.18, or a derived box where that one misses the cluster."""
    field_test_share: float = Field(0.5, ge=0.1, le=0.9)
    """The share of the field stars that stops training, and is not trained on."""
    max_members: int = Field(3000, ge=100, le=100_000)
    """In a richer cluster, only the outermost, least crowded members are candidates."""


class StoppingSettings(Section):
    max_epochs: int = Field(100, ge=1, le=10_000)
    """The most Levenberg-Marquardt steps that one network takes."""
    patience: int = Field(6, ge=1, le=1000)
    """Training stops after this many steps without a new least test error."""


class TrainingSettings(Section):
    selection: SelectionSettings = Field(default_factory=SelectionSettings)
    hidden_layers: HiddenLayers = (10, 10)
    """Log-sigmoid neurons in each hidden layer."""
    networks: NetworkCount = 10
    """How many networks are averaged."""
    stopping: StoppingSettings = Field(default_factory=StoppingSettings)
    faint_limit_mag: float | None = Field(None, ge=5, le=35)
    """The map counts stars brighter than this. Default: r = 21, or 1 mag above the catalogue's
    limit where that does not fit."""


class MapSettings(Section):
    bin_arcmin: float = Field(6, ge=3, le=60, multiple_of=3)
    """Side of the bins in which probabilities are averaged."""
    median_bins: Annotated[int, AfterValidator(_odd)] = Field(3, ge=1, le=7)
    """Side of the median filter, in bins. 1 turns it off."""
    upsampling: int = Field(2, ge=1, le=6)
    """Cubic splines divide each bin's side into this many pixels."""


class ContourSettings(Section):
    level_sigma: float = Field(1.5, gt=0, le=20)
    """The contour that outlines the tails, in standard deviations above the background."""
    region: RegionBox | None = None
    """The paper's R0, where the background is measured again. Default: around the contours
    that lead away from the cluster."""
    inner_radius_deg: float = Field(0.5, gt=0, le=10)
    """Tails begin at this radius, or at the cluster's edge if that is farther out."""
    max_gap_deg: float = Field(0.5, ge=0, le=5)
    """A tail continues across this much covered sky below the contour."""
    profile_step_deg: float = Field(0.05, ge=0.01, le=2)
    """Radial step of the tails' density profiles."""


class LuminositySettings(Section):
    min_probability: float = Field(0.5, gt=0, lt=1)
    """Stars above this probability are counted, here and in the tails' mean magnitudes."""
    cluster_radius_arcmin: float = Field(10, gt=0, le=300)
    """The cluster's luminosity function is counted within this radius."""
    match_mag: Interval | None = None
    """The functions are rescaled to agree in this range. Default: 19 to 20, or a derived range
    where the cluster has too few stars in that one."""
    bin_mag: float = Field(0.25, ge=0.02, le=2)
    """Width of the magnitude bins."""


class SearchSettings(Section):
    widths: tuple[Annotated[int, Field(ge=1, le=MAX_LAYER_WIDTH)], ...] = Field(
        (1, 10, 20, 30, 40), min_length=1, max_length=10
    )
    """Every network with one or two hidden layers of these widths is tried."""
    repeats: NetworkCount = 10
    """How many times each is trained."""


class RobustnessSettings(Section):
    radius_factors: Factors = (0.5, 0.75, 1.5, 2.0)
    """Multiples of the candidate radius to try."""
    field_sides: tuple[Side, ...] = ("north", "east", "south", "west")
    """Sides of the cluster to draw the field stars from, one at a time."""
    smoothing_factors: Factors = (0.5, 2.0)
    """Multiples of the Gaussian's width to try."""


class PaperSettings(Section):
    training: TrainingSettings = Field(default_factory=TrainingSettings)
    map: MapSettings = Field(default_factory=MapSettings)
    faint_contour_sigma: float = Field(1.0, gt=0, le=20)
    """The lower contour, drawn over the whole field to show possible extensions."""
    contours: ContourSettings = Field(default_factory=ContourSettings)
    luminosity: LuminositySettings = Field(default_factory=LuminositySettings)
    search: SearchSettings = Field(default_factory=SearchSettings)
    robustness: RobustnessSettings = Field(default_factory=RobustnessSettings)
