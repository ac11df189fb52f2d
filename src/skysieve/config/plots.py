"""Settings for the figures."""

from pydantic import Field

from skysieve.config.base import Section


class PlotSettings(Section):
    dpi: int = Field(200, ge=50, le=600)
    """Resolution of the PNG files, and of images inside the PDF files."""
    font_size_pt: float = Field(8, ge=5, le=14)
    """Size of labels, at the printed width of the figure."""
