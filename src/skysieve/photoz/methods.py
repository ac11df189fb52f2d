"""The table of methods. It names their code, so that a job imports only its own method's."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from skysieve.config.base import Section
from skysieve.config.photoz import MixtureSettings, PaperNetworkSettings


@dataclass(frozen=True)
class RedshiftMethod:
    """A method's settings stand under its own name in `photoz`."""

    settings: type[Section]
    trainer: str
    model: str
    threads: int
    """How many its training can use."""
    soft_types: bool
    """Whether it gives a probability of the early type."""
    uses_faint: bool
    """Whether it learns from non-detections."""
    report: str | None = None
    """A function from its metrics to a `Chapter`, whose parts join the shared ones."""
    remarks: str | None = None
    """A dictionary of what the shared figures' captions gain, by the figure's name."""

    def load(self, part: str) -> Any:
        """Import what the field `part` names."""
        return resolve_name(getattr(self, part))

    def modules(self, part: str) -> list[str]:
        """Name the module that holds a part, if the method has that part."""
        return [name.partition(":")[0]] if (name := getattr(self, part)) else []


METHODS = {
    "mixture": RedshiftMethod(
        MixtureSettings,
        "skysieve.photoz.mixture.training:train_mixture",
        "skysieve.photoz.mixture.model:MixtureModel",
        threads=4,
        soft_types=True,
        uses_faint=True,
    ),
    "paper": RedshiftMethod(
        PaperNetworkSettings,
        "skysieve.photoz.paper.training:train_zhang",
        "skysieve.photoz.paper.model:ZhangModel",
        threads=1,
        soft_types=False,
        uses_faint=False,
        report="skysieve.report.zhang2009:own_parts",
        remarks="skysieve.plots.zhang2009:REMARKS",
    ),
}
