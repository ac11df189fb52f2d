"""Asking any archive politely: one shared pace, bounded retries, and the ways that it can fail."""

import fcntl
import logging
import re
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import pyarrow as pa
import requests
import tenacity

from skysieve.catalog.archives.queries import Selection
from skysieve.errors import InputError

logger = logging.getLogger(__name__)

RESUME = "Finished parcels are kept, so run again to resume."
_LONGEST_BACKOFF_S = 120
# A server that asks for a longer pause is better left until the next run.
_LONGEST_RETRY_AFTER_S = 600


class ArchiveError(Exception):
    """Its message is the server's reason, as one short line."""

    def __init__(self, reason: str) -> None:
        text = re.sub(r"(?is)<(style|script).*?</\1>|<[/!?a-z][^>]*>", " ", reason[:20_000])
        words = "".join(c if c.isprintable() else " " for c in text).split()
        super().__init__(" ".join(words)[:300].rstrip(".: "))


class TransientError(ArchiveError):
    """Another attempt may not meet this."""

    retry_after_s = 0


class RefusedError(ArchiveError):
    """The same query would always meet this."""


class TooLargeError(ArchiveError):
    """A query of less sky may not meet this."""


class TruncatedError(TooLargeError):
    def __init__(self, rows: int) -> None:
        super().__init__(f"the reply stops after {rows:,} rows")
        self.rows = rows


class TimedOutError(TooLargeError):
    """The query ran for as long as the server allows."""


def status_error(reply: requests.Response, reason: str) -> ArchiveError:
    """Judge a failed request by its HTTP status."""
    problem = f"status {reply.status_code}: {reason or reply.reason}"
    if reply.status_code < 500 and reply.status_code not in (408, 429):
        return RefusedError(problem)
    error = TransientError(problem)
    if (pause := reply.headers.get("Retry-After", "")).isdecimal():
        error.retry_after_s = int(pause)
    return error


def schema_of(selection: Selection) -> pa.Schema:
    """`p.ra` is stored as `ra`, and `COUNT(*) AS n` as `n`."""
    return pa.schema({re.split(r"[. ]", sql)[-1]: kind for sql, kind in selection.items()})


@dataclass(frozen=True)
class ArchiveClient(ABC):
    url: str
    queries_per_minute: float
    attempts: int
    clock: Path
    """A file that holds the time of the last query, so that all jobs share one rate limit."""

    COUNT: ClassVar[Selection]
    """Selects the number of rows, as `n`."""
    ROW_LIMIT: ClassVar[int]
    """The most rows to ask for at once."""

    @abstractmethod
    def ask_once(self, sql: str, schema: pa.Schema) -> pa.Table:
        """Return a query's rows, or raise an ArchiveError."""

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

    def ask(self, sql: str, schema: pa.Schema) -> pa.Table:
        """Return a query's rows. Raise TooLargeError, or InputError with the server's reason."""
        backoff = tenacity.wait_exponential(self._interval_s, max=_LONGEST_BACKOFF_S)

        def attempt() -> pa.Table:
            self._wait_for_turn()
            return self.ask_once(sql, schema)

        def pause(state: tenacity.RetryCallState) -> float:
            asked: int = getattr(state.outcome and state.outcome.exception(), "retry_after_s", 0)
            return max(backoff(state), min(asked, _LONGEST_RETRY_AFTER_S))

        def announce(state: tenacity.RetryCallState) -> None:
            problem = state.outcome and state.outcome.exception()
            logger.info("%s: %s. Trying again in %.0f s.", self.url, problem, state.upcoming_sleep)

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            stop=tenacity.stop_after_attempt(self.attempts),
            wait=pause,
            before_sleep=announce,
            reraise=True,
        )
        try:
            return retrying(attempt)
        except TransientError as error:
            raise InputError(
                f"{self.url} failed {self.attempts} times. The last reason: {error}. {RESUME}"
            ) from None
        except RefusedError as error:
            raise InputError(
                f"{self.url} refused a query: {error}. Check the release, or set `url` beside it."
            ) from None
