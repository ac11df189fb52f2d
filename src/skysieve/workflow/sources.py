"""The files behind a config's catalogues, known before any job runs."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from skysieve.catalog.archives.sdss.tiles import (
    DEFAULT_FIELD_DEG,
    WHOLE_SKY,
    SourceKind,
    Tile,
    address,
    cache_folder,
    tiles_over,
)
from skysieve.catalog.files import expand_paths
from skysieve.config.archives import SdssSource
from skysieve.config.catalog import PhotometrySettings
from skysieve.config.run import Config
from skysieve.config.simulation import SimulatedStars
from skysieve.config.tails import TailsSettings
from skysieve.errors import InputError
from skysieve.sky.regions import Box, Cone, Regions

_KEYS = {"stars": "tails.catalog", "training": "photoz.training", "predict": "photoz.predict"}
_SAMPLES: dict[str, SourceKind] = {"stars": "sources", "training": "spectra", "predict": "galaxies"}
# Each region costs several jobs, so a second one pays only above a million stars or so.
_BYTES_FOR_TWO_TILES = 100e6
_MAX_AUTOMATIC_TILES = 64
_BYTES_PER_SQUARE_DEG = 0.5e6


def _boxes(source: SdssSource, label: str, tails: TailsSettings | None) -> list[Box]:
    if source.box:
        return [Box.from_edges(source.box.ra, source.box.dec)]
    if label != "stars":
        if source.field_deg:
            raise InputError(f"{_KEYS[label]}: `field_deg` needs a cluster. Give a `box` instead.")
        return [WHOLE_SKY]
    assert tails is not None
    if tails.regions and not source.field_deg:
        return list(Regions.from_boxes(tails.regions).boxes or ())
    side = source.field_deg or DEFAULT_FIELD_DEG
    return [Cone(tails.cluster.ra, tails.cluster.dec, side / 2).box]


def _tile_files(source: SdssSource, label: str, tails: TailsSettings | None) -> dict[str, Tile]:
    folder = cache_folder(source, _SAMPLES[label])
    tiles = tiles_over(_boxes(source, label, tails), _SAMPLES[label])
    return {str(folder / f"{tile.name}.parquet"): tile for tile in tiles}


def source_files(
    source: Any, label: str, results: str, tails: TailsSettings | None = None
) -> list[str]:
    """Return a source's files. `label` is stars, training or predict; stars need `tails`."""
    if isinstance(source, SdssSource):
        return list(_tile_files(source, label, tails))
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
        if not isinstance(source, SdssSource):
            continue
        folder, tiles = (
            cache_folder(source, _SAMPLES[label]),
            _tile_files(source, label, config.tails),
        )
        absent = [tile for path, tile in tiles.items() if not Path(path).exists()]
        requests = {
            tile.name: {
                "edges": [tile.west, tile.east, tile.south, tile.north],
                "progress": f"{number} of {len(absent)}",
                "sample": _SAMPLES[label],
                "release": source.sdss,
                "url": address(source),
                "queries_per_minute": source.queries_per_minute,
                "attempts": source.attempts,
                "clock": str(folder.parents[1] / ".last-query"),
            }
            for number, tile in enumerate(absent, 1)
        }
        if requests:
            yield label, str(folder), requests


def _expected_bytes(tails: TailsSettings, files: list[str]) -> float:
    source = tails.catalog
    if isinstance(source, SimulatedStars):
        ra, dec = source.ra, source.dec
        return (ra[1] - ra[0]) * (dec[1] - dec[0]) * source.density * _BYTES_PER_SQUARE_DEG
    if isinstance(source, SdssSource):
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
