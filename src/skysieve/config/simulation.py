"""Settings for the built-in simulated star surveys."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from skysieve.config.base import Section
from skysieve.config.known_clusters import look_up

SURVEY_RA = (220.0, 260.0)
SURVEY_DEC = (-5.0, 15.0)

_Ra = Annotated[float, Field(ge=SURVEY_RA[0], le=SURVEY_RA[1])]
_Dec = Annotated[float, Field(ge=SURVEY_DEC[0], le=SURVEY_DEC[1])]
_Position = tuple[Annotated[float, Field(ge=-360, le=360)], Annotated[float, Field(ge=-90, le=90)]]


class SimulatedStars(Section):
    simulate: Literal["pal5"]
    """An SDSS-like survey of Palomar 5."""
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


class SimulatedGaia(Section):
    simulate: Literal["gaia"]
    """A Gaia-like survey of a cluster and its debris."""
    orbit_of: str = "NGC 5466"
    """The known cluster whose place, orbit and mass it has. Set `tails.cluster` to match."""
    radius_deg: float = Field(8.0, ge=1, le=20)
    """The radius of the field."""
    density: float = Field(1.0, ge=0.01, le=20)
    """Multiplies the number of field stars."""
    tail_strength: float = Field(1.0, ge=0, le=20)
    """Multiplies the 300 stars of debris. 0 gives a cluster without any."""
    turn_deg: float = Field(0.0, ge=-180, le=180)
    """Turns the debris about the cluster, off its true track, from north through east."""

    @field_validator("orbit_of")
    @classmethod
    def _has_an_orbit(cls, name: str) -> str:
        needed = {"distance_kpc", "pmra", "pmdec", "radial_velocity_kms", "mass_msun"}
        if absent := needed - look_up(name).keys():
            raise ValueError(f"{name} has no listed {', '.join(sorted(absent))}; choose another")
        return name


def _survey_named(source: Any) -> str:
    return f"<{source['simulate'] if isinstance(source, dict) else source.simulate}>"


StarSimulation = SimulatedStars | SimulatedGaia
SimulatedSource = Annotated[
    Annotated[SimulatedStars, Tag("<pal5>")] | Annotated[SimulatedGaia, Tag("<gaia>")],
    Discriminator(
        _survey_named,
        custom_error_type="simulation",
        custom_error_message="`simulate` must be pal5 or gaia",
    ),
]
