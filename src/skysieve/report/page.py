"""Rendering chapters as one self-contained page."""

import base64
import platform
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import yaml
from PIL import Image

from skysieve.report.content import Chapter, Table
from skysieve.storage import read_json

TEMPLATE = Path(__file__).with_name("page.html")
_PACKAGES = (
    *("skysieve", "snakemake", "numpy", "scipy", "astropy"),
    *("pandas", "pyarrow", "scikit-learn", "matplotlib"),
)
_SCREEN_PIXELS_PER_IN = 125


def _figures(chapter: Chapter) -> Iterator[dict[str, Any]]:
    for folder in chapter.figure_folders:
        for each in read_json(folder / "captions.json"):
            file = folder / f"{each['name']}.png"
            with Image.open(file) as image:
                width = round(image.width / image.info["dpi"][0] * _SCREEN_PIXELS_PER_IN)
            yield each | {"png": base64.b64encode(file.read_bytes()).decode(), "width": width}


def _provenance() -> Chapter:
    rows = [("python", platform.python_version()), *((name, version(name)) for name in _PACKAGES)]
    note = "The input files' checksums are in the chapters on the catalogues."
    return Chapter("Provenance", tables=[Table("Software", ("Package", "Version"), rows, note)])


def render_page(
    chapters: Sequence[Chapter], config: Mapping[str, Any], simulated: Sequence[str]
) -> str:
    """`simulated` names the analyses whose input was simulated."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    chapters = [*chapters, _provenance()]
    cluster = (config.get("tails") or {}).get("cluster") or {}
    return environment.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        name=" \u00b7 ".join(filter(None, (cluster.get("name"), config["name"]))),
        chapters=chapters,
        figures=[list(_figures(chapter)) for chapter in chapters],
        simulated=simulated,
        config=yaml.safe_dump(dict(config), sort_keys=False, default_flow_style=None, width=80),
    )


def findings_text(chapters: Sequence[Chapter], simulated: Sequence[str]) -> str:
    """Return the findings as they are printed when a run ends."""
    lines = [f"The results for {' and '.join(simulated)} are SIMULATED."] if simulated else []
    return "\n".join(lines + [finding for each in chapters for finding in each.findings]) + "\n"
