"""Which downloads a catalogue needs, whatever its archive. Nothing here uses the network."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from skysieve.catalog.archives.sdss.tiles import (
    DEFAULT_FIELD_DEG,
    WHOLE_SKY,
    SourceKind,
    address,
    cache_folder,
    tiles_over,
)
from skysieve.config.archives import ArchiveSource, SdssSource
from skysieve.errors import InputError
from skysieve.sky.regions import Box, Cone

_KINDS: dict[str, SourceKind] = {
    "tails.catalog": "sources",
    "photoz.training": "spectra",
    "photoz.predict": "galaxies",
}


@dataclass(frozen=True)
class DownloadPlan:
    requests: dict[str, dict[str, Any]]
    """By the path of its file in the cache, what `fetching.fetch` needs, as plain values."""
    connections: str
    """The Snakemake resource that limits the connections to the archive."""
    within: Cone | None = None
    """The files reach beyond this, and the rows outside it are not wanted."""


def plan_download(
    source: ArchiveSource,
    key: str,
    centre: tuple[float, float] | None = None,
    regions: Sequence[Box] = (),
) -> DownloadPlan:
    """Plan the download for the setting `key`. Stars have a `centre`, and may have `regions`."""
    assert isinstance(source, SdssSource)
    if source.box:
        boxes = [Box.from_edges(source.box.ra, source.box.dec)]
    elif centre is None:
        if source.field_deg:
            raise InputError(f"{key}: `field_deg` needs a cluster. Give a `box` instead.")
        boxes = [WHOLE_SKY]
    elif regions and not source.field_deg:
        boxes = list(regions)
    else:
        boxes = [Cone(*centre, (source.field_deg or DEFAULT_FIELD_DEG) / 2).box]
    folder = cache_folder(source, _KINDS[key])
    requests = {
        str(folder / f"{tile.name}.parquet"): {
            "edges": [tile.west, tile.east, tile.south, tile.north],
            "sample": _KINDS[key],
            "release": source.sdss,
            "url": address(source),
            "queries_per_minute": source.queries_per_minute,
            "attempts": source.attempts,
            "clock": str(folder.parents[1] / ".last-query"),
        }
        for tile in tiles_over(boxes, _KINDS[key])
    }
    return DownloadPlan(requests, "skyserver_connections")
