"""Settings for `photoz`."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from skysieve.config.base import RISING, HiddenLayers, Section
from skysieve.config.catalog import Columns, MagnitudeKind, PhotometrySettings
from skysieve.config.sources import BY_KIND, SIMULATED, Archive, Files, listed

MAX_TRAINING_GALAXIES = 2_000_000
MAX_REDSHIFT_BINS = 50

PhotozMethod = Literal["mixture", "paper"]
BinEdges = Annotated[
    tuple[Annotated[float, Field(ge=0, le=20)], ...],
    Field(min_length=2, max_length=MAX_REDSHIFT_BINS + 1),
    RISING,
    Tag("<edges>"),
]
Bins = Annotated[
    Annotated[int, Field(ge=1, le=MAX_REDSHIFT_BINS), Tag("<count>")] | BinEdges,
    Discriminator(lambda value: "<edges>" if isinstance(value, list | tuple) else "<count>"),
]


class SimulatedGalaxies(Section):
    simulate: Literal["galaxies"]
    """The built-in sample, which imitates SDSS's main galaxy sample."""
    count: int = Field(10_000, ge=1, le=100_000_000)
    """The number of galaxies."""


GalaxySource = Annotated[Files | Archive | Annotated[SimulatedGalaxies, SIMULATED], BY_KIND]


class GalaxyCuts(Section):
    """Which spectra are trained on, and scored against. No row of `predict` is left out."""

    min_confidence: float = Field(0.95, ge=0, lt=1)
    """Keep spectra with a redshift confidence above this, where that column exists."""
    drop_warnings: bool = True
    """Leave out spectra with a redshift warning, where that column exists."""


class MixtureSettings(Section):
    folds: int = Field(5, ge=2, le=20)
    """Parts of the training set. Each is estimated by networks that never saw it."""
    repeats: int = Field(4, ge=1, le=10)
    """How often the folds are drawn. The ensemble holds `folds` times this many networks."""
    hidden_layers: HiddenLayers | None = None
    """Neurons in each hidden layer. Default: from the number of galaxies; 48-48-48 from 10,000."""
    components: int = Field(4, ge=1, le=8)
    """Logistic components in each network's redshift distribution."""
    max_epochs: int = Field(80, ge=1, le=1000)
    """The most passes that one network makes over its galaxies. A large set needs fewer."""
    use_errors: bool = True
    """Use magnitude errors, where they exist. Turn off if they get `predict` flagged."""
    use_sizes: bool = True
    """Use the Petrosian radii, where they exist."""


class PaperNetworkSettings(Section):
    max_petrosian_r: float | None = Field(17.77, ge=10, le=35)
    """Train on galaxies brighter than this in Petrosian r, where that column exists."""
    hidden_layers: HiddenLayers = (10, 10)
    """Neurons in each hidden layer."""
    weight_decay: float | None = Field(None, ge=0, le=1)
    """Weight of the squared weights in the loss. 0 is none. Default: 0.5 / training galaxies."""
    max_epochs: int = Field(100, ge=1, le=1000)
    """The most Levenberg-Marquardt steps for one network."""
    kmeans_restarts: int = Field(10, ge=1, le=100)
    """k-means starts from this many sets of centres, and keeps the best result."""
    type_magnitudes: MagnitudeKind | None = None
    """The kind of magnitude that k-means uses. Default: Petrosian, or else the networks' kind."""
    use_sizes: bool = True
    """Use the Petrosian radii, where they exist. Turn off if `predict` lacks them."""


class TableSettings(Section):
    """The paper's Table 1, made by the target `photoz_table`."""

    architectures: tuple[HiddenLayers, ...] = Field(
        ((10,), (20,), (10, 10), (15, 15)), min_length=1, max_length=20
    )
    """Hidden layers to try in each cell. The validation set picks one."""
    bootstrap_samples: int = Field(500, ge=20, le=10_000)
    """Resamplings of the test set, for the error of each rms."""


class PhotozSettings(Section):
    training: GalaxySource | None = None
    """Galaxies with redshifts: a file, glob or list; `{sdss: DR17}`; or `{simulate: galaxies}`."""
    model: str | None = None
    """A `model.npz` from an earlier run, to apply to `predict` in place of `training`."""
    predict: GalaxySource | None = None
    """Galaxies to estimate: as `training`, or another archive. Default: the training galaxies."""
    methods: Annotated[tuple[PhotozMethod, ...], BeforeValidator(listed), Field(min_length=1)] = (
        "mixture",
    )
    """The methods to run. The first one leads the report."""
    columns: Columns = Field(default_factory=dict)
    """Role to column name, where recognition needs help. `weight` names the training weights."""
    predict_columns: Columns | None = None
    """As `columns`, for a `predict` catalogue whose names differ. Default: `columns`."""
    magnitudes: MagnitudeKind | None = None
    """The kind of magnitude to train on. Default: dereddened, or else the best kind at hand."""
    bins: Bins | None = None
    """Tomographic bins for `nz.ecsv`: their edges in `z_phot`, or how many equally full ones."""
    photometry: PhotometrySettings = Field(default_factory=PhotometrySettings)
    cuts: GalaxyCuts = Field(default_factory=GalaxyCuts)
    mixture: MixtureSettings = Field(default_factory=MixtureSettings)
    paper: PaperNetworkSettings = Field(default_factory=PaperNetworkSettings)
    table: TableSettings = Field(default_factory=TableSettings)

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if (self.training is None) == (self.model is None):
            raise ValueError("give either `training` or a saved `model`")
        if self.model is not None and self.predict is None:
            raise ValueError("a saved `model` needs a `predict` catalogue")
        if self.model is not None and len(self.methods) > 1:
            raise ValueError("a saved `model` holds one method, so name only that in `methods`")
        if len(set(self.methods)) < len(self.methods):
            raise ValueError("`methods` names a method twice")
        return self
