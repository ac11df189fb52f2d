"""The result of a King fit, in memory and in king.json."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from skysieve.storage import PathLike, read_json, write_json
from skysieve.tails.king_model import KingModel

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
