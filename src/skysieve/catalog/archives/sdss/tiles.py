"""Which tiles cover a request, and where they are kept.

Tiles lie on one fixed grid, so a changed field or cluster fetches only the sky that is new.
"""

import hashlib
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from skysieve.config.archives import SdssSource
from skysieve.errors import InputError
from skysieve.sky.regions import Box

# Raise this when the queries or the stored columns change.
FORMAT_VERSION = 1
DEFAULT_FIELD_DEG = 10.0
MAX_TILES = 3000
WHOLE_SKY = Box(0, 360, -90, 90)

SourceKind = Literal["sources", "spectra", "galaxies"]
# Sized so that a typical tile is well below the server's row limit.
_CELL_DEG: dict[SourceKind, tuple[float, float]] = {
    "sources": (2.5, 2.5),
    "spectra": (30, 60),
    "galaxies": (30, 60),
}


@dataclass(frozen=True, order=True)
class Tile:
    """An RA/Dec box without its eastern and northern edges."""

    west: float
    east: float
    south: float
    north: float

    @property
    def name(self) -> str:
        return f"ra{self.west:.10g}to{self.east:.10g}_dec{self.south:.10g}to{self.north:.10g}"

    def halves(self) -> tuple["Tile", "Tile"]:
        west, east, south, north = self.west, self.east, self.south, self.north
        if east - west >= north - south:
            middle = (west + east) / 2
            return Tile(west, middle, south, north), Tile(middle, east, south, north)
        middle = (south + north) / 2
        return Tile(west, east, south, middle), Tile(west, east, middle, north)


def address(source: SdssSource) -> str:
    release = source.sdss.lower()
    return source.url or f"https://skyserver.sdss.org/{release}/SkyServerWS/SearchTools/SqlSearch"


def cache_folder(source: SdssSource, sample: SourceKind) -> Path:
    mirror = f"-{hashlib.sha256(source.url.encode()).hexdigest()[:8]}" if source.url else ""
    cache = Path(source.cache).expanduser()
    return cache / f"v{FORMAT_VERSION}" / (source.sdss + mirror) / sample


def _spans(low: float, high: float, step: float, trim: bool) -> Iterator[tuple[float, float]]:
    for cell in range(math.floor(round(low / step, 9)), math.ceil(round(high / step, 9))):
        start, end = cell * step, (cell + 1) * step
        yield (max(start, low), min(end, high)) if trim else (start, end)


def tiles_over(boxes: Iterable[Box], sample: SourceKind) -> list[Tile]:
    """Cover the boxes. The galaxies' cells are large, so they are trimmed to the box."""
    (ra_step, dec_step), trim = _CELL_DEG[sample], sample != "sources"
    tiles = set()
    for box in boxes:
        for west, east in _spans(box.west, box.west + box.width, ra_step, trim):
            turn = 360 if west >= 360 else 0
            for south, north in _spans(box.south + 90, box.north + 90, dec_step, trim):
                edges = (west - turn, east - turn, south - 90, north - 90)
                tiles.add(Tile(*(round(float(edge), 6) for edge in edges)))
    if len(tiles) > MAX_TILES:
        raise InputError(
            f"The field to download needs {len(tiles):,} tiles of {ra_step:g} deg, and the limit "
            f"is {MAX_TILES:,}. Choose a smaller field."
        )
    return sorted(tiles)
