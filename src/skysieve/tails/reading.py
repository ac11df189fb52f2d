"""From a target's catalogue to one file of stars for each region."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from skysieve.catalog.columns.rows import describe_mapping
from skysieve.catalog.files import describe_file
from skysieve.catalog.partition import StarCatalog, check_stars_remain
from skysieve.config.tails import TailsSettings
from skysieve.errors import InputError
from skysieve.storage import plain, read_json, write_json
from skysieve.tails.clusters.cutout import cut_out
from skysieve.tails.target import StarFiles

logger = logging.getLogger(__name__)


def region_files(folder: Path, names: Sequence[str], suffix: str = "parquet") -> list[Path]:
    (folder / "regions").mkdir(parents=True, exist_ok=True)
    return [folder / "regions" / f"{name}.{suffix}" for name in names]


def partition_target(
    stars: StarFiles, made: Sequence[str], settings: TailsSettings, folder: Path
) -> dict[str, Any]:
    """Write `regions/` and catalog.json in `folder`, and return what the latter holds.

    `made` is the simulated survey, or a shared catalogue's catalog.json and regions.
    """
    if stars.problem:
        raise InputError(stars.problem)
    outputs = region_files(folder, stars.regions.names)
    if stars.shared and stars.regions.within:
        summary = cut_out(read_json(made[0]), made[1:], stars.regions.within, outputs)
    else:
        summary = _read(stars, stars.files or made, settings, outputs)
    logger.info("Kept %s stars of %s sources.", f"{summary['stars']:,}", f"{summary['sources']:,}")
    write_json(folder / "catalog.json", summary)
    return dict(plain(summary))


def _read(
    stars: StarFiles, files: Sequence[str], settings: TailsSettings, outputs: Sequence[Path]
) -> dict[str, Any]:
    catalog = StarCatalog.open(files, settings.columns, settings.photometry, settings.cuts)
    with ThreadPoolExecutor(1) as background:
        described = background.map(describe_file, files)
        summary = catalog.partition(stars.regions, outputs)
        logger.info("Columns: %s.", describe_mapping(summary["mapping"]))
        check_stars_remain(summary, stars.cluster_ra)
    for note in summary["notes"]:
        logger.info("%s", note)
    boxes = {name: box.model_dump() for name, box in (settings.regions or {}).items()}
    return summary | {
        "simulated": stars.simulated,
        "regions": boxes or dict.fromkeys(stars.regions.names),
        "files": list(described),
    }
