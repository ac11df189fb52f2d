"""Fetching one whole tile."""

import json
import logging
from collections.abc import Iterator
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq

from skysieve.catalog.archives.sdss.client import SkyServer
from skysieve.catalog.archives.sdss.queries import COUNT_SCHEMA, QUERIES, Query
from skysieve.catalog.archives.sdss.tiles import FORMAT_VERSION, SourceKind, Tile
from skysieve.catalog.files import PROVENANCE_KEY
from skysieve.errors import InputError
from skysieve.storage import PathLike

logger = logging.getLogger(__name__)

ROW_LIMIT = 500_000
_MAX_SPLITS = 14


def _count(server: SkyServer, query: Query, tile: Tile) -> int:
    table = server.ask(query.count(tile), COUNT_SCHEMA)
    if len(table) != 1:
        raise InputError(f"{server.url} gave no count for tile {tile.name}. Run again to resume.")
    return int(table["n"][0].as_py())


def _pieces(
    server: SkyServer, query: Query, tile: Tile, expected: int, splits: int = 0
) -> Iterator[pa.Table]:
    """Yield a tile's rows. The server drops rows past its limit in silence, hence the count."""
    if not expected:
        return
    if expected <= ROW_LIMIT:
        table = server.ask(query.rows(tile), query.schema)
        if len(table) == expected:
            # The server's order is arbitrary.
            yield table.sort_by("objID")
            return
        logger.info("Got %d of %d rows in %s. Splitting it.", len(table), expected, tile.name)
    counts = {half: _count(server, query, half) for half in tile.halves()}
    if splits == _MAX_SPLITS or sum(counts.values()) != expected:
        raise InputError(
            f"{server.url} counts {expected:,} rows in tile {tile.name}, but does not send that "
            "many, even in parts. Finished tiles are kept, so run again to resume."
        )
    for half, count in counts.items():
        yield from _pieces(server, query, half, count, splits + 1)


def download_tile(
    server: SkyServer, release: str, sample: SourceKind, tile: Tile, path: PathLike
) -> int:
    """Write a tile as Parquet, with its provenance, and return the number of rows."""
    query = QUERIES[sample]
    expected = _count(server, query, tile)
    provenance = {
        "format_version": FORMAT_VERSION,
        "release": release,
        "url": server.url,
        "query": query.rows(tile),
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "rows": expected,
    }
    schema = query.schema.with_metadata({PROVENANCE_KEY: json.dumps(provenance)})
    with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for piece in _pieces(server, query, tile, expected):
            writer.write_table(piece)
    return expected
