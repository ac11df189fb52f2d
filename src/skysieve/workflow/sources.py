"""The files behind a config's catalogues, known before any job runs."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from skysieve.catalog.archives.planning import plan_download
from skysieve.catalog.files import expand_paths
from skysieve.config.archives import ArchiveSource
from skysieve.config.catalog import PhotometrySettings
from skysieve.config.run import Config
from skysieve.config.simulation import SimulatedStars
from skysieve.config.tails import TailsSettings
from skysieve.errors import InputError
from skysieve.sky.regions import Regions

_KEYS = {"stars": "tails.catalog", "training": "photoz.training", "predict": "photoz.predict"}
# Each region costs several jobs, so a second one pays only above a million stars or so.
_BYTES_FOR_TWO_TILES = 100e6
_MAX_AUTOMATIC_TILES = 64
_BYTES_PER_SQUARE_DEG = 0.5e6


def _requests(source: ArchiveSource, label: str, tails: TailsSettings | None) -> dict[str, Any]:
    if label != "stars" or tails is None:
        return plan_download(source, _KEYS[label]).requests
    boxes = Regions.from_boxes(tails.regions or {}).boxes or ()
    return plan_download(
        source, _KEYS[label], (tails.cluster.ra, tails.cluster.dec), boxes
    ).requests


def source_files(
    source: Any, label: str, results: str, tails: TailsSettings | None = None
) -> list[str]:
    """Return a source's files. `label` is stars, training or predict; stars need `tails`."""
    if isinstance(source, ArchiveSource):
        return list(_requests(source, label, tails))
    if isinstance(source, tuple | list):
        files = expand_paths(source, _KEYS[label])
        if braced := [file for file in files if re.search(r"{.*}", file)]:
            raise InputError(
                f"{_KEYS[label]}: Snakemake would take the braces in {braced[0]} for a wildcard. "
                "Rename the file, or link to it under another name."
            )
        return files
    return [f"{results}/simulated/{label}.parquet"]


def named_files(config: Config) -> list[str]:
    """Return the catalogues and models that a config names. They may be earlier results."""
    sources: list[Any] = [config.tails and config.tails.catalog]
    if photoz := config.photoz:
        sources += [photoz.training, photoz.predict, photoz.model and (photoz.model,)]
    return expand_paths(
        [name for source in sources if isinstance(source, tuple) for name in source], "config"
    )


def dust_map_files(photometry: PhotometrySettings) -> list[str]:
    pattern = photometry.dust_map
    return expand_paths([pattern], "photometry.dust_map") if pattern else []


def missing_tiles(config: Config) -> Iterator[tuple[str, str, dict[str, dict[str, Any]]]]:
    """Yield each download's label and folder, and what a job needs to fetch each absent tile."""
    sources = {
        "stars": config.tails and config.tails.catalog,
        "training": config.photoz and config.photoz.training,
        "predict": config.photoz and config.photoz.predict,
    }
    for label, source in sources.items():
        if not isinstance(source, ArchiveSource):
            continue
        planned = _requests(source, label, config.tails)
        if absent := {Path(p): {"request": r} for p, r in planned.items() if not Path(p).exists()}:
            yield label, str(next(iter(absent)).parent), {p.stem: r for p, r in absent.items()}


def _expected_bytes(tails: TailsSettings, files: list[str]) -> float:
    source = tails.catalog
    if isinstance(source, SimulatedStars):
        ra, dec = source.ra, source.dec
        return (ra[1] - ra[0]) * (dec[1] - dec[0]) * source.density * _BYTES_PER_SQUARE_DEG
    if isinstance(source, ArchiveSource):
        return len(files) * 2.5**2 * _BYTES_PER_SQUARE_DEG
    return sum(Path(file).stat().st_size for file in files)


def plan_regions(tails: TailsSettings, files: list[str]) -> Regions:
    """Return the user's boxes or tiles, or else a number of tiles that suits the files' size."""
    if tails.regions:
        return Regions.from_boxes(tails.regions)
    if tails.tiles:
        return Regions.tiles(tails.tiles)
    size = _expected_bytes(tails, files)
    count = 1 if size < _BYTES_FOR_TWO_TILES else 2 * math.ceil(size / 2e9)
    return Regions.tiles(min(count, _MAX_AUTOMATIC_TILES))


def check_star_columns(tails: TailsSettings, files: list[str]) -> None:
    """Check the first rows of the first file, which is quick and finds most mistakes."""
    from skysieve.catalog.columns.rows import open_catalog
    from skysieve.catalog.star_files import plan_stars

    photometry = tails.photometry.model_copy(update={"dust_map": None})
    plan_stars(open_catalog(files[0], tails.columns, photometry), photometry, tails.cuts)
