"""The result of a King fit, in memory and in king.json."""

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from skysieve.arrays import Floats
from skysieve.storage import PathLike, read_json, write_json

_DERIVED = (
    "concentration",
    "concentration_error",
    "central_density_arcmin2",
    "central_density_arcmin2_error",
    "k_arcmin2",
    "background_arcmin2",
    "background_arcmin2_error",
    "reduced_chi_squared",
    "centre_ra",
    "centre_dec",
)


class KingModel(NamedTuple):
    """King's (1962) profile, in arcminutes and stars per square arcminute."""

    core_radius: float
    tidal_radius: float
    central_density: float
    background: float
    tails: float
    """The tails' mean density around an annulus, at and within the tidal radius."""

    def cluster(self, radius: Floats) -> Floats:
        edge = 1 / np.hypot(1, self.tidal_radius / self.core_radius)
        shape = np.maximum(1 / np.hypot(1, radius / self.core_radius) - edge, 0) / (1 - edge)
        return np.asarray(self.central_density * shape**2)

    def surroundings(self, radius: Floats) -> Floats:
        """Tails of even linear density thin out as 1/R when averaged around an annulus."""
        return np.asarray(self.background + self.tails / np.maximum(radius / self.tidal_radius, 1))

    def density(self, radius: Floats) -> Floats:
        return self.cluster(radius) + self.surroundings(radius)

    @property
    def k(self) -> float:
        """King's own scale factor."""
        edge = 1 / np.hypot(1, self.tidal_radius / self.core_radius)
        return float(self.central_density / (1 - edge) ** 2)


@dataclass(frozen=True)
class Radius:
    """A measurement with its 68% interval, or else a reason and any 2 sigma limit."""

    value: float | None = None
    interval: tuple[float, float] | None = None
    lower_limit: float | None = None
    upper_limit: float | None = None
    reason: str | None = None

    @property
    def error(self) -> float | None:
        return (self.interval[1] - self.interval[0]) / 2 if self.interval else None

    def describe(self) -> str:
        if self.value is not None and self.interval:
            below, above = self.value - self.interval[0], self.interval[1] - self.value
            digits = int(np.clip(1 - np.floor(np.log10(max(min(below, above), 1e-9))), 0, 3))
            return f"{self.value:.{digits}f} (+{above:.{digits}f}, -{below:.{digits}f}) arcmin"
        limits = [
            f"{word} {limit:.3g} arcmin"
            for word, limit in (("above", self.lower_limit), ("below", self.upper_limit))
            if limit is not None
        ]
        return "not constrained" + (f" ({' and '.join(limits)}, at 2 sigma)" if limits else "")


@dataclass(frozen=True)
class KingResult:
    """Densities are of the counted stars, per square arcminute."""

    core: Radius
    tidal: Radius
    profile: dict[str, Any]
    """Columns with one entry per annulus."""
    selection: str
    notes: tuple[str, ...] = ()
    curve: KingModel | None = None
    """The best fit, for drawing. Its radii are not measurements unless `core` and `tidal` are."""
    derived: dict[str, float | None] = field(default_factory=dict)

    def save(self, path: PathLike) -> None:
        radii = {
            f"{name}_radius_arcmin{suffix}": value
            for name, radius in (("core", self.core), ("tidal", self.tidal))
            for suffix, value in (("", radius.value), ("_error", radius.error))
        }
        details = asdict(self)
        details["curve"] = self.curve and self.curve._asdict()
        write_json(path, radii | dict.fromkeys(_DERIVED) | details.pop("derived") | details)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        saved = read_json(path)
        return cls(
            Radius(**saved["core"]),
            Radius(**saved["tidal"]),
            {name: np.array(column) for name, column in saved["profile"].items()},
            saved["selection"],
            tuple(saved["notes"]),
            saved["curve"] and KingModel(**saved["curve"]),
            {name: saved[name] for name in _DERIVED},
        )
