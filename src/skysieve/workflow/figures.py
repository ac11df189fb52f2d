"""The figures for `snakemake --report`. No rule declares them, so stamps say where they are."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from skysieve.storage import read_json
from skysieve.workflow.stamps import Stamp


def _labels(captions: Path) -> Callable[[Any], dict[str, str]]:
    def labels(wildcards: Any) -> dict[str, str]:
        users_own = {"title": wildcards.figure, "caption": "Not made by skysieve."}
        found = {each["name"]: each for each in read_json(captions)}.get(
            wildcards.figure, users_own
        )
        return {"Figure": found["title"], "How to read it": found["caption"]}

    return labels


def shown_folders(last: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each folder of figures behind a stamp, with the options for Snakemake's `report`."""
    for stamp in Stamp.load(last).ancestry().values():
        for file in stamp.results:
            if file.name == "captions.json" and file.exists():
                analysis, *parts = (part for part in file.parent.parts[2:] if part != "figures")
                options = {"category": analysis, "subcategory": " ".join(parts) or "figures"}
                yield (
                    str(file.parent),
                    options | {"patterns": ["{figure}.png"], "labels": _labels(file)},
                )
