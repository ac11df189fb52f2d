"""The order of a run's chapters."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from skysieve.report.content import Chapter
from skysieve.report.page import findings_text, render_page
from skysieve.storage import read_json
from skysieve.tails.methods import METHODS


def _tails(folder: Path, methods: list[str]) -> list[Chapter]:
    # Imported here, so that a run of one analysis does not load the other's libraries.
    from skysieve.report.catalog import catalog_chapter
    from skysieve.report.king import king_chapter
    from skysieve.report.members import members_chapter
    from skysieve.report.tails import tails_chapters

    chapters = []
    for method, chapter in zip(methods, tails_chapters(folder, methods), strict=True):
        own = []
        if read_json(folder / method / "summary.json")["cluster"]:
            own = [members_chapter(folder / method), king_chapter(folder / method)]
        if module := METHODS[method].chapters:
            own.append(import_module(module).method_chapter(folder / method))
        chapters += [chapter, *(own if method == methods[0] else map(Chapter.as_detail, own))]
    return [*chapters, catalog_chapter(folder / "catalog.json", [folder / "figures" / "survey"])]


def _photoz(folder: Path, methods: list[str]) -> list[Chapter]:
    from skysieve.report.photoz import photoz_chapters

    leading, *others = photoz_chapters(folder, methods)
    return [leading, *map(Chapter.as_detail, others)]


def write_report(results: Path, config: Mapping[str, Any], output: Path) -> None:
    """Write report.html and findings.txt in `output`, from the files in `results`."""
    chapters, simulated = run_chapters(results, config)
    (output / "report.html").write_text(render_page(chapters, config, simulated), encoding="utf-8")
    (output / "findings.txt").write_text(findings_text(chapters, simulated), encoding="utf-8")


def run_chapters(results: Path, config: Mapping[str, Any]) -> tuple[list[Chapter], list[str]]:
    """Return the chapters, and the names of the analyses whose input was simulated."""
    chapters, simulated = [], []
    for analysis, build in (("tails", _tails), ("photoz", _photoz)):
        if config[analysis] and config[analysis].get("clusters"):
            from skysieve.report.clusters import clusters_chapter

            chapter, is_simulated = clusters_chapter(results / "clusters.ecsv")
            chapters.append(chapter)
            simulated += [analysis] * is_simulated
        elif config[analysis]:
            chapters += build(results / analysis, config[analysis]["methods"])
            if read_json(results / analysis / "catalog.json")["simulated"]:
                simulated.append(analysis)
    return chapters, simulated
