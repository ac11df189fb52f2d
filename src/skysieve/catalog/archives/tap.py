"""Archives that speak the IVOA's Table Access Protocol. Each query is an asynchronous job."""

import logging
import re
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import requests
from pyvo.dal import AsyncTAPJob, DALOverflowWarning, DALQueryError, TAPResults

from skysieve.catalog.archives.client import (
    ArchiveClient,
    ArchiveError,
    RefusedError,
    TimedOutError,
    TransientError,
    TruncatedError,
    status_error,
)
from skysieve.catalog.archives.queries import Selection

logger = logging.getLogger(__name__)

# Seconds to connect, and to wait for the next bytes. No request waits for a query to run.
_TIMEOUTS = (30, 120)
# A parcel is a small query. If it takes longer than this, its halves are a better bet.
LONGEST_JOB_S = 1800
_LONGEST_POLL_S = 30
# A job that outlives a killed run is removed by the server after this long.
_JOB_LIFETIME = timedelta(hours=2)
_WAITING = {"PENDING", "QUEUED", "HELD", "SUSPENDED"}
_RUNNING = {"EXECUTING", "RUN", "UNKNOWN"}
_TIMED_OUT = re.compile(r"time[d ]*out|time limit|execution (time|duration)", re.IGNORECASE)


class _Session(requests.Session):
    """pyvo's requests have no time limit, leave replies open, and drop a failure's reason."""

    _reply: requests.Response | None = None

    def request(self, *arguments: Any, **options: Any) -> requests.Response:
        self._close_reply()
        options["timeout"] = _TIMEOUTS
        try:
            self._reply = super().request(*arguments, **options)
        except requests.RequestException as error:
            raise TransientError(f"the connection failed ({type(error).__name__})") from None
        if not self._reply.ok:
            raise status_error(self._reply, self._reply.text)
        return self._reply

    def close(self) -> None:
        self._close_reply()
        super().close()

    def _close_reply(self) -> None:
        if self._reply is not None:
            self._reply.close()


@contextmanager
def _job(url: str, sql: str, max_rows: int) -> Iterator[AsyncTAPJob]:
    """Create a job, and delete it whatever happens."""
    with _Session() as session:
        job = AsyncTAPJob.create(url.rstrip("/"), sql, maxrec=max_rows, session=session)
        if not job.job_id:  # pyvo reads any page as a job.
            raise TransientError("the reply is not TAP, but may be a notice of downtime")
        try:
            with suppress(ArchiveError):  # A server need not allow this.
                job.destruction = datetime.now(UTC) + _JOB_LIFETIME
            yield job
        finally:
            try:
                job.delete()
            except ArchiveError as error:
                logger.info("Could not delete the job %s: %s.", job.url, error)


def _results(job: AsyncTAPJob) -> TAPResults:
    """Run a job to its end. `job.wait` would not tell a slow query from a long queue."""
    job.run()
    start = time.monotonic()
    while (phase := job.phase) in _WAITING | _RUNNING:
        if (waited := time.monotonic() - start) > LONGEST_JOB_S:
            problem = TimedOutError if phase in _RUNNING else TransientError
            raise problem(f"the job was still {phase} after {waited:.0f} s")
        time.sleep(min(0.2 + waited / 2, _LONGEST_POLL_S))
    if phase == "ABORTED":  # The standard's way to end a job that has run out of time.
        raise TimedOutError("the server aborted the job")
    job.raise_if_error()
    with warnings.catch_warnings(action="ignore", category=DALOverflowWarning):
        return job.fetch_result()


def _table_in(results: TAPResults, schema: pa.Schema) -> pa.Table:
    if results.status[0].upper() == "OVERFLOW":
        raise TruncatedError(len(results))
    if [name.lower() for name in results.fieldnames] != schema.names:
        raise TransientError(f"the reply has other columns: {', '.join(results.fieldnames)}")
    columns = []
    for name, field in zip(results.fieldnames, schema, strict=True):
        values = results.getcolumn(name)
        if values.dtype.kind == "f" and field.type == pa.int64():
            raise RefusedError(f"it sends {name} as floating point, which loses digits")
        missing = np.ma.getmaskarray(values)
        if values.dtype.kind in "OU":
            missing = missing | (values.data == "")  # A VOTable's only null for text.
        columns.append(pa.array(values.data, mask=missing).cast(field.type))
    return pa.table(columns, schema=schema)


class TapClient(ArchiveClient):
    COUNT: ClassVar[Selection] = {"COUNT(*) AS n": "int64"}
    ROW_LIMIT = 500_000  # It bounds a job's memory, and what a failure loses.

    def ask_once(self, sql: str, schema: pa.Schema) -> pa.Table:
        try:
            # Some servers flag a reply of exactly the greatest size as truncated.
            with _job(self.url, sql, self.ROW_LIMIT + 1) as job:
                return _table_in(_results(job), schema)
        except DALQueryError as error:
            problem = TimedOutError if _TIMED_OUT.search(str(error)) else RefusedError
            raise problem(str(error)) from None
        except (ArchiveError, MemoryError):
            raise
        except Exception as error:  # pyvo passes on whatever its socket or its XML parser raises.
            raise TransientError(f"the reply is cut short, or is not TAP: {error!r}") from None
