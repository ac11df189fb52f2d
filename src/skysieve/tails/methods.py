"""The table of methods. It names their code, so that a job imports only its own method's."""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from skysieve.errors import InputError


@dataclass(frozen=True)
class Method:
    package: str
    """Its `training` module has `train_on_sample`, and its `model` module has `load`."""
    settings: str
    """The key, under `tails`, of the section that `train_on_sample` takes."""
    threads: int = 1
    """How many its training can use."""
    maps: str = "skysieve.tails.tracing.maps"
    """The module whose `significance_map` smooths its sums."""
    map_settings: tuple[str, ...] = ("smoothing_arcmin",)
    king_settings: str = "king.likelihood"
    """The key of the section that says which of its stars a King profile counts."""
    chapters: str | None = None
    """A module whose `method_chapter` reports what the method's own rules add."""
    uses_astrometry: bool = False
    """Whether a star's own motion and parallax enter its membership."""
    caveat: str = ""
    """What the report says under its table of every method's tails."""

    def module_name(self, part: str) -> str:
        return f"{self.package}.{part}"

    def module(self, part: str) -> ModuleType:
        return import_module(self.module_name(part))


METHODS = {
    "likelihood-ratio": Method(
        "skysieve.tails.likelihood_ratio", "likelihood_ratio", threads=5, uses_astrometry=True
    ),
    "paper": Method(
        "skysieve.tails.paper",
        "paper.training",
        threads=5,
        maps="skysieve.tails.paper.maps",
        map_settings=("smoothing_arcmin", "paper.map"),
        king_settings="king.paper",
        chapters="skysieve.report.zou2009",
        caveat="The paper's networks are calibrated on the stars that trained them, so its "
        "densities and noise are somewhat low.",
    ),
    "matched-filter": Method("skysieve.tails.matched_filter", "matched_filter"),
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"`{name}` is not a method. The methods are {', '.join(METHODS)}.")
    return METHODS[name]
