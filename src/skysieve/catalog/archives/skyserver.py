"""SDSS SkyServer's SQL search, and the forms that its errors take."""

import re
from typing import ClassVar

import pyarrow as pa
import requests
from pyarrow import csv

from skysieve.catalog.archives.client import (
    ArchiveClient,
    ArchiveError,
    RefusedError,
    TimedOutError,
    TransientError,
    status_error,
)
from skysieve.catalog.archives.queries import Selection

# Seconds to connect, and to wait for a reply. The server itself gives up on a query after 600.
_TIMEOUTS = (30, 660)
# The throttle's words, and SQL Server's for a deadlock and for a database that is out of reach.
_PASSING = re.compile(r"per minute|deadlock|connection|transport-level", re.IGNORECASE)


def _sql_error(message: str) -> ArchiveError:
    if _PASSING.search(message):
        return TransientError(message)
    return TimedOutError(message) if "timeout expired" in message.lower() else RefusedError(message)


def _failure(reply: requests.Response) -> ArchiveError:
    if reply.is_redirect:  # It may lead to another release.
        return RefusedError(f"it points to {reply.headers['location']}")
    try:
        message = str(reply.json()["ErrorMessage"])
    except (ValueError, KeyError, TypeError):
        if reply.status_code == 504:
            return TimedOutError("status 504: a gateway stopped waiting")
        return status_error(reply, reply.text)
    return _sql_error(message) if reply.status_code == 500 else status_error(reply, message)


def _table_in(body: bytes, schema: pa.Schema) -> pa.Table:
    body = body.removeprefix(b"\xef\xbb\xbf").lstrip().removeprefix(b"#Table1").lstrip()
    start = body[:20_000].decode(errors="replace")
    if start.startswith("error_message"):
        raise _sql_error(start.removeprefix("error_message").strip('"\r\n'))
    header = start.splitlines()[0] if body else ""
    if header.lower() != ",".join(schema.names).lower():
        raise TransientError(f"the reply is not the table asked for: {start or 'empty'}")
    if len(body.rstrip()) == len(header):
        return schema.empty_table()
    try:
        table = csv.read_csv(
            pa.BufferReader(body),
            csv.ReadOptions(column_names=schema.names, skip_rows=1, use_threads=False),
            convert_options=csv.ConvertOptions(column_types=schema),
        )
    except pa.ArrowInvalid as error:
        raise TransientError(f"the reply is cut short or damaged: {str(error)[:120]}") from None
    if not table.columns[-1][-1].is_valid:
        raise TransientError("the reply is cut short")
    return table


class SkyServerClient(ArchiveClient):
    # The second column shows that the first was not cut short.
    COUNT: ClassVar[Selection] = {"COUNT(*) AS n": "int64", "1 AS complete": "int8"}
    ROW_LIMIT = 500_000  # The server's own.

    def ask_once(self, sql: str, schema: pa.Schema) -> pa.Table:
        try:
            # The server reads the address's query string, and never a request's body.
            reply = requests.get(
                self.url, {"cmd": sql, "format": "csv"}, timeout=_TIMEOUTS, allow_redirects=False
            )
        except requests.ReadTimeout:
            raise TimedOutError(f"no reply came in {_TIMEOUTS[1]} s") from None
        except requests.RequestException as error:
            raise TransientError(f"the connection failed ({type(error).__name__})") from None
        if reply.status_code != 200:
            raise _failure(reply)
        return _table_in(reply.content, schema)
