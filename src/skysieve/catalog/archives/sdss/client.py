"""Asking SkyServer a question: pacing, retries, and the forms that its errors take."""

import fcntl
import json
import logging
import re
import time
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import requests
import tenacity
from pyarrow import csv

from skysieve.errors import InputError

logger = logging.getLogger(__name__)

# Seconds to connect, and to wait for a reply. The server itself gives up on a query after 600.
_TIMEOUTS = (30, 660)
_LONGEST_WAIT_S = 120


class _TransientError(Exception):
    """A failure that another attempt may not meet."""


def _reason(body: bytes) -> str:
    """Return the gist of a JSON, HTML or plain reply, as one short line."""
    text = body[:20_000].decode(errors="replace")
    try:
        text = str(json.loads(text)["ErrorMessage"])
    except (ValueError, KeyError, TypeError):
        text = re.sub(r"(?is)<(style|script).*?</\1>|<[^>]*>", " ", text)
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())[:300]


def _table_in(body: bytes, schema: pa.Schema) -> pa.Table:
    body = body.removeprefix(b"\xef\xbb\xbf").lstrip().removeprefix(b"#Table1").lstrip()
    if body.startswith(b"error_message"):
        raise _TransientError(_reason(body.removeprefix(b"error_message")).strip('"'))
    header = body[:2000].splitlines()[0] if body else b""
    if header.lower() != ",".join(schema.names).lower().encode():
        raise _TransientError(f"the reply is not the table asked for: {_reason(body) or 'empty'}")
    if len(body.rstrip()) == len(header):
        return schema.empty_table()
    try:
        table = csv.read_csv(
            pa.BufferReader(body),
            csv.ReadOptions(column_names=schema.names, skip_rows=1, use_threads=False),
            convert_options=csv.ConvertOptions(column_types=schema),
        )
    except pa.ArrowInvalid as error:
        raise _TransientError(f"the reply is cut short or damaged: {str(error)[:120]}") from None
    if not table.columns[-1][-1].is_valid:
        raise _TransientError("the reply is cut short")
    return table


@dataclass(frozen=True)
class SkyServer:
    url: str
    queries_per_minute: float
    attempts: int
    clock: Path
    """A file that holds the time of the last query, so that all jobs share one rate limit."""

    @property
    def _interval_s(self) -> float:
        return 60 / self.queries_per_minute

    def _wait_for_turn(self) -> None:
        self.clock.parent.mkdir(parents=True, exist_ok=True)
        with self.clock.open("a+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(0)
            elapsed = time.time() - float(file.read() or 0)
            time.sleep(min(max(self._interval_s - elapsed, 0), self._interval_s))
            file.truncate(0)
            file.write(str(time.time()))
            file.flush()

    def _ask_once(self, sql: str, schema: pa.Schema) -> pa.Table:
        self._wait_for_turn()
        try:
            reply = requests.post(
                self.url, {"cmd": sql, "format": "csv"}, timeout=_TIMEOUTS, allow_redirects=False
            )
        except requests.RequestException as error:
            raise _TransientError(f"the connection failed ({type(error).__name__})") from None
        if reply.status_code == 200:
            return _table_in(reply.content, schema)
        problem = f"status {reply.status_code}: {_reason(reply.content) or reply.reason}"
        if reply.status_code >= 500 or reply.status_code in (408, 429):
            raise _TransientError(problem)
        if reply.is_redirect:
            problem += f". It points to {reply.headers['location'][:200]}"
        raise InputError(
            f"{self.url} refused a query with {problem.rstrip('.')}. Check the release in "
            "`sdss`, or set `url` beside it."
        )

    def ask(self, sql: str, schema: pa.Schema) -> pa.Table:
        """Return a query's rows, or raise InputError with the server's last reason."""

        def announce(state: tenacity.RetryCallState) -> None:
            problem = str(state.outcome and state.outcome.exception()).rstrip(".")
            logger.info("SkyServer: %s. Trying again in %.0f s.", problem, state.upcoming_sleep)

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_TransientError),
            stop=tenacity.stop_after_attempt(self.attempts),
            wait=tenacity.wait_exponential(self._interval_s, max=_LONGEST_WAIT_S),
            before_sleep=announce,
            reraise=True,
        )
        try:
            return retrying(self._ask_once, sql, schema)
        except _TransientError as error:
            raise InputError(
                f"{self.url} failed {self.attempts} times. The last reason: "
                f"{str(error).rstrip('.')}. Finished tiles are kept, so run again to resume."
            ) from None
