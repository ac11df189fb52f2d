"""The order of a run's chapters."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from skysieve.report.content import Chapter
from skysieve.storage import read_json


def _tails(folder: Path, methods: list[str]) -> list[Chapter]:
    # Imported here, so that a run of one analysis does not load the other's libraries.
    from skysieve.report.catalog import catalog_chapter
    from skysieve.report.king import king_chapter
    from skysieve.report.tails import tails_chapters
    from skysieve.report.zou2009 import paper_chapter

    chapters = []
    for method, chapter in zip(methods, tails_chapters(folder, methods), strict=True):
        own = [king_chapter(folder / method)]
        own += [paper_chapter(folder / method)] if method == "paper" else []
        chapters += [chapter, *(own if method == methods[0] else map(Chapter.as_detail, own))]
    return [*chapters, catalog_chapter(folder / "catalog.json", [folder / "figures" / "survey"])]


def _photoz(folder: Path, methods: list[str]) -> list[Chapter]:
    from skysieve.report.photoz import photoz_chapters

    leading, *others = photoz_chapters(folder, methods)
    return [leading, *map(Chapter.as_detail, others)]


def run_chapters(results: Path, config: Mapping[str, Any]) -> tuple[list[Chapter], list[str]]:
    """Return the chapters, and the names of the analyses whose input was simulated."""
    chapters, simulated = [], []
    for analysis, build in (("tails", _tails), ("photoz", _photoz)):
        if config[analysis]:
            chapters += build(results / analysis, config[analysis]["methods"])
            if read_json(results / analysis / "catalog.json")["simulated"]:
                simulated.append(analysis)
    return chapters, simulated
