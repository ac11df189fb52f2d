"""Settings for the King profile fits."""

from skysieve.config.base import Section


class KingSettings(Section):
    pass
