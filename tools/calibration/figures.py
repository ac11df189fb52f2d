"""The simulated survey beside the real SDSS files that it is calibrated to.

`python -m tools.calibration.figures DATA OUTPUT` writes the figures and prints the numbers.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from skysieve.config.plots import PlotSettings
from skysieve.plots.style import (
    BLUE,
    COLUMN_IN,
    PAGE_IN,
    VERMILION,
    CaptionedFigure,
    new_figure,
    save_figures,
)
from tools.calibration.difficulty import TAIL_STRETCH_DEG, Files, difficulty, tail_strength
from tools.calibration.real_files import Patch

_SOURCES = (("SDSS", BLUE), ("Simulated", VERMILION))
_AXES = {
    "u-g": (-0.3, 3.7),
    "g-r": (-0.4, 1.9),
    "r-i": (-0.4, 1.9),
    "i-z": (-0.8, 1.3),
    "r": (22, 14),
}
_FIELD_STARS_DRAWN = 8000
_SEEDS = 8


def calibration_figures(real: Files, simulated: Files) -> Iterator[CaptionedFigure]:
    yield _photometry((real, simulated))
    yield _profiles((real, simulated))


def _photometry(pair: Sequence[Files]) -> CaptionedFigure:
    figure = new_figure(PAGE_IN, 3.9)
    for row, files, (name, colour) in zip(figure.subplots(2, 5), pair, _SOURCES, strict=True):
        field = files.field[np.random.default_rng(0).permutation(len(files.field))]
        field = field[:_FIELD_STARS_DRAWN]
        panels: tuple[tuple[str, Patch, str, str], ...] = (
            ("field", field, "g-r", "r"),
            ("field", field, "g-r", "u-g"),
            ("field", field, "r-i", "i-z"),
            ("Pal 5", files.ugriz[files.ugriz.radius < 0.08], "g-r", "r"),
            ("Pal 5", files.ugriz[files.ugriz.radius < 0.08], "r-i", "r"),
        )
        for axes, (title, stars, x, y) in zip(row, panels, strict=True):
            values = dict(zip(_AXES, [*stars.colours.T, stars.r], strict=True))
            size = 0.4 if title == "field" else 1.2
            axes.scatter(values[x], values[y], size, colour, lw=0, rasterized=True)
            axes.set(xlim=_AXES[x], ylim=_AXES[y], xlabel=f"${x}$ (mag)", ylabel=f"${y}$ (mag)")
            axes.set_title(f"{name} {title}")
    caption = (
        "Dereddened photometry of real SDSS stars (top) and simulated ones (bottom). The field "
        f"panels show {_FIELD_STARS_DRAWN} stars each; the real ones lie around M13. The Pal 5 "
        "panels show every star within 0.08 deg; the real ones are from deeper, crowded-field "
        "photometry."
    )
    return CaptionedFigure(
        "calibration-photometry", "Real and simulated photometry", caption, figure
    )


def _profiles(pair: Sequence[Files]) -> CaptionedFigure:
    figure = new_figure(PAGE_IN, 0.7 * COLUMN_IN)
    cluster, *tails = figure.subplots(1, 3)
    edges = np.r_[0, np.geomspace(1, 16, 12)]
    area, middles = np.pi * np.diff(edges**2), (edges[1:] + edges[:-1]) / 2
    for files, (name, colour), marker in zip(pair, _SOURCES, "os", strict=True):
        style = {"color": colour, "marker": marker, "lw": 0.7, "label": name}
        counts = np.histogram(60 * files.ugr.radius, edges)[0]
        cluster.errorbar(middles, counts / area, np.sqrt(counts) / area, **style)
        for axes, tail in zip(tails, TAIL_STRETCH_DEG, strict=True):
            seen = tail_strength(files.turnoff, tail)
            axes.errorbar(seen.offsets_deg, seen.per_deg2, seen.errors, **style)
            axes.set(title=f"{tail.capitalize()} tail", xlabel="Offset from the track (deg)")
            axes.set(ylabel=r"Turn-off stars (deg$^{-2}$)", ylim=(200, 900))
    cluster.set(xscale="log", yscale="log", title="Cluster", xlabel="Radius (arcmin)")
    cluster.set_ylabel(r"Blue stars (arcmin$^{-2}$)")
    cluster.legend()
    caption = (
        "Real and simulated counts under the same colour cuts, with Poisson errors. The simulated "
        "cluster is poorer than the real one, and its tails stand on a denser field."
    )
    return CaptionedFigure("calibration-counts", "Real and simulated star counts", caption, figure)


def main(data: Path, output: Path) -> None:
    real, simulated = Files.real(data), [Files.simulated(seed) for seed in range(_SEEDS)]
    # Each panel says which of its stars are simulated.
    save_figures(calibration_figures(real, simulated[0]), output, PlotSettings(), simulated=False)
    measured = [difficulty(files) for files in simulated]
    for name, value in difficulty(real).items():
        values = [each[name] for each in measured]
        print(f"{name}: real {value:.4g}, simulated {np.mean(values):.4g} +/- {np.std(values):.2g}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
