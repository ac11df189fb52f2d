"""Settings for the King profile fits."""

from typing import Annotated

from pydantic import Field

from skysieve.config.base import RISING, Section

# Zou et al. 2009, section 5.2.
PAPER_EDGES_ARCMIN = (
    *(round(2 + 0.3 * step, 1) for step in range(17)),
    *map(float, range(8, 15)),
    *map(float, range(15, 51, 5)),
)


_Edges = Annotated[
    tuple[Annotated[float, Field(ge=0, le=1800)], ...],
    Field(min_length=9, max_length=500),
    RISING,
]


class PaperKingSettings(Section):
    min_probability: float = Field(0.5, ge=0, lt=1)
    """Stars above this probability are counted."""
    edges_arcmin: _Edges = PAPER_EDGES_ARCMIN
    """The annuli. They are derived from the data if they do not span the cluster."""


class LikelihoodKingSettings(Section):
    min_weight: float = Field(0.5, ge=0, le=10)
    """Stars are counted where the ratio of cluster to field density is at least this."""


class KingFitSettings(Section):
    faint_limit_mag: float | None = Field(None, ge=0, le=40)
    """Count only brighter stars. Default: all that passed the cuts, which is the paper's r = 22."""
    inner_radius_arcmin: float | None = Field(None, ge=0, le=600)
    """Leave the centre out of the fit. Default: as far out as the counts show crowding."""
    allow_for_tails: bool = True
    """Fit a term for the tails, which otherwise inflate the tidal radius. The paper has none."""


class KingSettings(Section):
    fit: KingFitSettings = Field(default_factory=KingFitSettings)
    """For every method."""
    paper: PaperKingSettings = Field(default_factory=PaperKingSettings)
    """For the `paper` method."""
    likelihood: LikelihoodKingSettings = Field(default_factory=LikelihoodKingSettings)
    """For the other methods."""
