"""Settings for the `paper` method of `tails`. The defaults are those of Zou et al. (2009)."""

from skysieve.config.base import Section


class PaperSettings(Section):
    pass
