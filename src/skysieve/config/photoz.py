"""Settings for `photoz`."""

from skysieve.config.base import Section


class PhotozSettings(Section):
    pass
