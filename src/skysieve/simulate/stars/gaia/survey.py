"""The built-in Gaia-like survey, as the workflow writes it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from skysieve.config.simulation import SimulatedGaia
from skysieve.simulate.stars.gaia.cluster_field import cluster_field
from skysieve.simulate.stars.gaia.observing import TRUTH_COLUMNS
from skysieve.storage import PathLike

_DEBRIS_STARS = 300


@dataclass(frozen=True)
class GaiaSurvey:
    settings: SimulatedGaia
    seed: int = 0

    @cached_property
    def stars(self) -> pd.DataFrame:
        settings = self.settings
        return cluster_field(
            settings.orbit_of,
            self.seed,
            round(_DEBRIS_STARS * settings.tail_strength),
            settings.radius_deg,
            settings.density,
            settings.turn_deg,
        )

    def write(self, catalog: PathLike, components: PathLike) -> int:
        """Write the catalogue and its truth apart, and return the number of sources."""
        stars = self.stars.copy(deep=False)
        stars.attrs = {}
        stars.drop(columns=TRUTH_COLUMNS).to_parquet(catalog, compression=None, index=False)
        stars[["source_id", *TRUTH_COLUMNS]].to_parquet(components, index=False)
        return len(stars)

    def truth(self) -> dict[str, Any]:
        settings = self.settings.model_dump(mode="json")
        truth: dict[str, Any] = self.stars.attrs["truth"]
        return {"simulated": True, "seed": self.seed, "settings": settings} | truth
