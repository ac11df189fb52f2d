"""Settings for the built-in simulated star survey."""

from typing import Literal

from skysieve.config.base import Section


class SimulatedStars(Section):
    simulate: Literal["pal5"]
    """The built-in survey to simulate."""
