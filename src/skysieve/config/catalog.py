"""Settings for reading and cutting catalogues."""

from skysieve.config.base import Section

Columns = dict[str, str]


class SdssSource(Section):
    sdss: str
    """The data release, such as DR17."""


class PhotometrySettings(Section):
    reference_band: str | None = None
    """The band that magnitude cuts use. Default: r, or the band nearest to it."""


class CutSettings(Section):
    pass


class RegionBox(Section):
    ra: tuple[float, float]
    dec: tuple[float, float]
