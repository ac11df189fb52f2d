"""Carrying out one request of a download plan."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from skysieve.catalog.archives.sdss.client import SkyServer
from skysieve.catalog.archives.sdss.download import download_tile
from skysieve.catalog.archives.sdss.tiles import Tile
from skysieve.storage import PathLike


def fetch(request: Mapping[str, Any], path: PathLike) -> int:
    """Write the rows to `path`, and return their number. The caller renames a whole file."""
    server = SkyServer(
        request["url"], request["queries_per_minute"], request["attempts"], Path(request["clock"])
    )
    tile = Tile(*request["edges"])
    return download_tile(server, request["release"], request["sample"], tile, path)
