"""Settings for the built-in simulated star survey."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from skysieve.config.base import Section

SURVEY_RA = (220.0, 260.0)
SURVEY_DEC = (-5.0, 15.0)

_Ra = Annotated[float, Field(ge=SURVEY_RA[0], le=SURVEY_RA[1])]
_Dec = Annotated[float, Field(ge=SURVEY_DEC[0], le=SURVEY_DEC[1])]
_Position = tuple[Annotated[float, Field(ge=-360, le=360)], Annotated[float, Field(ge=-90, le=90)]]


class SimulatedStars(Section):
    simulate: Literal["pal5"]
    """The built-in survey to simulate."""
    galaxies: float = Field(0.03, ge=0, le=1)
    """The share that is kept of the resolved galaxies and of the stars beyond 14 < r < 22, which
    the cuts remove anyway. 1 gives the paper's 15 million sources."""
    density: float = Field(1.0, ge=0.01, le=20)
    """Multiplies the number of every kind of source. 10 gives 40 million stars."""
    tail_strength: float = Field(1.0, ge=0, le=20)
    """Multiplies the number of stars in the tails. 0 gives a cluster without tails."""
    ra: tuple[_Ra, _Ra] = SURVEY_RA
    """Keep only this range of right ascension, in degrees, before any move."""
    dec: tuple[_Dec, _Dec] = SURVEY_DEC
    """Keep only this range of declination, in degrees, before any move."""
    moved_to: _Position | None = None
    """Rotate the whole survey so that the cluster lies at this `[ra, dec]`, with north still up
    there. Set `tails.cluster` to match."""

    @model_validator(mode="after")
    def _ranges_rise(self) -> Self:
        for name, (low, high) in (("ra", self.ra), ("dec", self.dec)):
            if low >= high:
                raise ValueError(f"`{name}` must be [low, high], but it is [{low}, {high}]")
        return self
