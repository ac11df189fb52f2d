"""The figures of a `tails` folder, drawn from its files."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from skysieve.config.plots import PlotSettings
from skysieve.plots.style import save_figures
from skysieve.plots.tails.astrometry import astrometry_figures
from skysieve.plots.tails.debris import debris_figures
from skysieve.plots.tails.king import cluster_map_figures, king_figures
from skysieve.plots.tails.maps import artefact_figures, comparison_figures, map_figures
from skysieve.plots.tails.profiles import diagram_figures, profile_figures
from skysieve.plots.tails.survey import survey_figures
from skysieve.sky.images import read_sky_image
from skysieve.sky.regions import Box
from skysieve.storage import read_json
from skysieve.tails.astrometry.findings import ShownStars
from skysieve.tails.field import Field
from skysieve.tails.king_result import KingResult
from skysieve.tails.members import Diagrams
from skysieve.tails.sample import Sample
from skysieve.tails.tail import Tracing
from skysieve.tails.tracing.excess import Excess


def draw_method(tails: Path, method: str, settings: PlotSettings, output: Path) -> None:
    """Write the folders `map`, `tails` and `king` in `output`."""
    own, field = tails / method, Field.load(tails / "field.npz")
    tracing = Tracing.load(own / "tracing.npz")
    summary = read_json(own / "summary.json")
    subjects = {
        "map": map_figures(method, read_sky_image(own / "significance.fits"), field, tracing),
        "tails": chain(
            debris_figures(field, tracing),
            profile_figures(method, tracing, Excess.load(own / "excess.npz")),
            diagram_figures(method, Diagrams.load(own / "diagrams.npz")),
        ),
    }
    if field.has_cluster:
        king, density = KingResult.load(own / "king.json"), own / "cluster-density.fits"
        mapped = cluster_map_figures(king, summary["structure"], *read_sky_image(density))
        subjects["king"] = chain(king_figures(king), mapped)
    if found := summary["astrometry"]:
        subjects["astrometry"] = astrometry_figures(ShownStars.load(own / "astrometry.npz"), found)
    simulated = read_json(tails / "catalog.json")["simulated"]
    for subject, figures in subjects.items():
        save_figures(figures, output / subject, settings, simulated)


def draw_field(tails: Path, methods: Sequence[str], settings: PlotSettings, output: Path) -> None:
    """Write the folders `survey` and `overview` in `output`."""
    catalog, field = read_json(tails / "catalog.json"), Field.load(tails / "field.npz")
    boxes = {name: Box.from_edges(**box) for name, box in catalog["regions"].items() if box}
    maps = {method: read_sky_image(tails / method / "significance.fits") for method in methods}
    tracings = {method: Tracing.load(tails / method / "tracing.npz") for method in methods}
    subjects = {
        "survey": survey_figures(field, Sample.load(tails / "sample.npz").near, catalog, boxes),
        "overview": chain(
            artefact_figures(maps[methods[0]], field, tracings[methods[0]]),
            comparison_figures(maps, field, tracings) if len(methods) > 1 else (),
        ),
    }
    for subject, figures in subjects.items():
        save_figures(figures, output / subject, settings, catalog["simulated"])
