"""Fetching one whole parcel from any archive: counted first, and in pieces if need be."""

import json
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from skysieve.catalog.archives.client import (
    RESUME,
    ArchiveClient,
    TimedOutError,
    TooLargeError,
    TruncatedError,
    schema_of,
)
from skysieve.catalog.archives.parcels import Parcel
from skysieve.catalog.archives.queries import QUERIES, Query
from skysieve.catalog.archives.skyserver import SkyServerClient
from skysieve.catalog.files import PROVENANCE_KEY
from skysieve.errors import InputError
from skysieve.storage import PathLike

logger = logging.getLogger(__name__)

# By then a piece is arcseconds wide, and its size cannot be the trouble.
_MAX_SPLITS = 20
# Each costs the server its whole time limit. The last is on 1/16 of the parcel, or less.
_MAX_TIMEOUTS = 5


@dataclass(frozen=True)
class _Piece:
    """Part of a parcel, and how it came about."""

    sky: Parcel
    splits: int = 0
    timeouts: int = 0


@dataclass
class _Download:
    client: ArchiveClient
    query: Query
    row_limit: int
    truncated_at: set[int] = field(default_factory=set)

    def counted(self, piece: _Piece) -> dict[_Piece, int]:
        """Count a piece's rows, in parts if the count itself takes too long."""
        count = self.client.COUNT
        try:
            table = self.client.ask(self.query.sql(count, piece.sky), schema_of(count))
        except TooLargeError as error:
            return self._split(piece, error)
        if len(table) != 1 or table["n"].null_count:
            raise InputError(f"{self.client.url} gave no count for {piece.sky.name}. {RESUME}")
        return {piece: table["n"][0].as_py()}

    def tables(self, counts: Mapping[_Piece, int]) -> Iterator[pa.Table]:
        """Yield the pieces' rows. A reply is kept only if it has all that were counted."""
        for piece, expected in counts.items():
            if not expected:
                continue
            try:
                table = self._whole(piece, expected)
            except TooLargeError as error:
                parts = self._split(piece, error.with_traceback(None))  # It holds the reply.
                if sum(parts.values()) != expected:
                    raise InputError(
                        f"{self.client.url} counts {expected:,} rows in {piece.sky.name}, but "
                        f"{sum(parts.values()):,} in its halves. {RESUME}"
                    ) from None
                yield from self.tables(parts)
            else:
                yield table.sort_by(table.column_names[0])  # The server's order is arbitrary.

    def _whole(self, piece: _Piece, expected: int) -> pa.Table:
        if expected > self.row_limit:
            raise TooLargeError(f"{expected:,} rows are too many for one reply")
        columns = self.query.columns
        try:
            table = self.client.ask(self.query.sql(columns, piece.sky), schema_of(columns))
            if len(table) != expected:
                raise TruncatedError(len(table))
        except TruncatedError as error:
            # One short reply may be an accident. Two of one length show the server's limit.
            if error.rows in self.truncated_at:
                self.row_limit = error.rows
            self.truncated_at.add(error.rows)
            raise
        return table

    def _split(self, piece: _Piece, cause: TooLargeError) -> dict[_Piece, int]:
        timeouts = piece.timeouts + isinstance(cause, TimedOutError)
        if piece.splits == _MAX_SPLITS or timeouts == _MAX_TIMEOUTS:
            raise InputError(
                f"{self.client.url} does not send even the small piece {piece.sky.name} whole: "
                f"{cause}. {RESUME}"
            ) from None
        logger.info("Splitting %s: %s.", piece.sky.name, cause)
        first, second = (_Piece(half, piece.splits + 1, timeouts) for half in piece.sky.halves())
        return self.counted(first) | self.counted(second)


def _client(request: Mapping[str, Any]) -> ArchiveClient:
    pace = (request["queries_per_minute"], request["attempts"], Path(request["clock"]))
    if request["survey"] == "sdss":
        return SkyServerClient(request["url"], *pace)
    from skysieve.catalog.archives.tap import TapClient  # pyvo is slow to import.

    return TapClient(request["url"], *pace)


def fetch(request: Mapping[str, Any], path: PathLike) -> int:
    """Write the rows to `path`, and return their number. The caller renames a whole file."""
    client, parcel = _client(request), Parcel(*request["edges"])
    query = QUERIES[request["survey"], request["sample"]]
    download = _Download(client, query, client.ROW_LIMIT)
    counts = download.counted(_Piece(parcel))
    provenance = {
        "format_version": query.version,
        "release": request["release"],
        "url": client.url,
        "query": query.sql(query.columns, parcel),
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "rows": sum(counts.values()),
    }
    schema = schema_of(query.columns).with_metadata({PROVENANCE_KEY: json.dumps(provenance)})
    with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for table in download.tables(counts):
            writer.write_table(table)
    return sum(counts.values())
