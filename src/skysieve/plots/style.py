"""The one style of all figures, and how they are saved."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.figure import Figure

from skysieve.config.plots import PlotSettings
from skysieve.plots.fonts import font_settings
from skysieve.storage import write_json

COLUMN_IN = 3.5
PAGE_IN = 7.2

# Okabe & Ito's palette, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
)
GREY = "#777777"
NO_DATA = "#D9D9D9"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY)


@dataclass(frozen=True)
class CaptionedFigure:
    """A figure, with the caption that says how to read it."""

    name: str
    title: str
    caption: str
    figure: Figure


def new_figure(width_in: float = COLUMN_IN, height_in: float = 2.7) -> Figure:
    return Figure(figsize=(width_in, height_in), layout="constrained")


def _style(settings: PlotSettings) -> Any:
    return font_settings() | {
        "font.size": settings.font_size_pt,
        "axes.titlesize": "medium",
        "axes.linewidth": 0.6,
        "axes.prop_cycle": cycler(color=PALETTE),
        "figure.dpi": settings.dpi,
        "image.origin": "lower",
        "legend.fontsize": "small",
        "legend.frameon": False,
        "lines.linewidth": 1.1,
        "lines.markersize": 3,
        "pdf.fonttype": 42,
        "xtick.direction": "in",
        "ytick.direction": "in",
        "xtick.top": True,
        "ytick.right": True,
    }


def save_figures(
    captioned: Iterable[CaptionedFigure], folder: Path, settings: PlotSettings, simulated: bool
) -> None:
    """Write each figure as PNG and PDF, and list their captions in captions.json.

    Pass a generator: the style applies only to figures that are drawn during this call.
    """
    folder.mkdir(parents=True, exist_ok=True)
    captions = []
    with mpl.rc_context(_style(settings)):
        for each in captioned:
            if simulated:
                each.figure.suptitle("Simulated data", x=0.99, ha="right", color=GREY, size=7)
            # Left to itself, each `savefig` would draw the whole figure once more to lay it out.
            if engine := each.figure.get_layout_engine():
                engine.execute(each.figure)
                each.figure.set_layout_engine(None)
            each.figure.savefig(folder / f"{each.name}.png", pil_kwargs={"compress_level": 3})
            each.figure.savefig(folder / f"{each.name}.pdf", metadata={"CreationDate": None})
            captions.append({"name": each.name, "title": each.title, "caption": each.caption})
    write_json(folder / "captions.json", captions)
