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
    """King's (1962) profile, in arcminutes and stars per square arcminute.

    With another `slope` and no tidal radius, it is that of Elson, Fall & Freeman (1987), of which
    Plummer's is the case of 4.
    """

    core_radius: float
    tidal_radius: float
    central_density: float
    background: float
    tails: float
    """The tails' mean density around an annulus, at and within their radius."""
    tail_slope: float = 1
    """Tails of even linear density thin out as 1/R when averaged around an annulus."""
    slope: float = 2
    tail_radius: float = 0
    """Where the tails start to thin out. 0 means at the tidal radius."""

    def cluster(self, radius: Floats) -> Floats:
        edge, inside = (
            (1 + (each / self.core_radius) ** 2) ** (-self.slope / 4)
            for each in (self.tidal_radius, radius)
        )
        return np.asarray(self.central_density * (np.maximum(inside - edge, 0) / (1 - edge)) ** 2)

    def tail_density(self, radius: Floats) -> Floats:
        start = np.where(self.tail_radius, self.tail_radius, self.tidal_radius)
        return np.asarray(self.tails * np.maximum(radius / start, 1) ** -self.tail_slope)

    def surroundings(self, radius: Floats) -> Floats:
        return np.asarray(self.background + self.tail_density(radius))

    def density(self, radius: Floats) -> Floats:
        return self.cluster(radius) + self.surroundings(radius)

    @property
    def k(self) -> float:
        """King's own scale factor."""
        edge = 1 / np.hypot(1, self.tidal_radius / self.core_radius)
        return float(self.central_density / (1 - edge) ** 2)


@dataclass(frozen=True)
class Measured:
    """A measurement with its 68% interval, or else a reason and any 2 sigma limit."""

    value: float | None = None
    interval: tuple[float, float] | None = None
    lower_limit: float | None = None
    upper_limit: float | None = None
    reason: str | None = None

    @property
    def error(self) -> float | None:
        return (self.interval[1] - self.interval[0]) / 2 if self.interval else None

    def scaled(self, factor: float) -> Self:
        """Return the same in other units."""
        value, lower, upper = (
            each and each * factor for each in (self.value, self.lower_limit, self.upper_limit)
        )
        interval = self.interval and (self.interval[0] * factor, self.interval[1] * factor)
        return type(self)(value, interval, lower, upper, self.reason)

    def numbers(self, key: str) -> dict[str, float | None]:
        """Return the plain numbers that the JSON files hold under `key`."""
        ends = ("", "_error", "_lower_limit", "_upper_limit")
        values = (self.value, self.error, self.lower_limit, self.upper_limit)
        return {key + end: value for end, value in zip(ends, values, strict=True)}

    def describe(self, unit: str = " arcmin") -> str:
        if self.value is not None and self.interval:
            below, above = self.value - self.interval[0], self.interval[1] - self.value
            digits = int(np.clip(1 - np.floor(np.log10(max(min(below, above), 1e-9))), 0, 3))
            return f"{self.value:.{digits}f} (+{above:.{digits}f}, -{below:.{digits}f}){unit}"
        limits = [
            f"{word} {limit:.3g}{unit}"
            for word, limit in (("above", self.lower_limit), ("below", self.upper_limit))
            if limit is not None
        ]
        return "not constrained" + (f" ({' and '.join(limits)}, at 2 sigma)" if limits else "")


@dataclass(frozen=True)
class KingResult:
    """Densities are of the counted stars, per square arcminute."""

    core: Measured
    tidal: Measured
    profile: dict[str, Any]
    """Columns with one entry per annulus."""
    selection: str
    notes: tuple[str, ...] = ()
    curve: KingModel | None = None
    """The best fit, for drawing. Its radii are not measurements unless `core` and `tidal` are."""
    derived: dict[str, float | None] = field(default_factory=dict)

    def save(self, path: PathLike) -> None:
        radii = self.core.numbers("core_radius_arcmin") | self.tidal.numbers("tidal_radius_arcmin")
        details = asdict(self)
        details["curve"] = self.curve and self.curve._asdict()
        write_json(path, radii | dict.fromkeys(_DERIVED) | details.pop("derived") | details)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        saved = read_json(path)
        return cls(
            Measured(**saved["core"]),
            Measured(**saved["tidal"]),
            {name: np.array(column) for name, column in saved["profile"].items()},
            saved["selection"],
            tuple(saved["notes"]),
            saved["curve"] and KingModel(**saved["curve"]),
            {name: saved[name] for name in _DERIVED},
        )
