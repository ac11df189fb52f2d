"""A stand-in for SDSS SkyServer on loopback. It runs the SQL that it is sent, in SQLite.

It follows the published source: sciserver/SkyServerWS for the web service (SqlSearchController,
ProcessRequest, CustomFilter, OutputUtils), and sciserver/sqlloader for spExecuteSQL.
"""

import json
import sqlite3
import threading
import time
from contextlib import closing, contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import cycle
from urllib.parse import parse_qsl, urlsplit

import pyarrow as pa

FAULTS = ("throttle", "html", "deadlock", "unavailable", "dropped", "cut_unannounced", "hang_up")
_LONGEST_QUERY_STRING = 8192
# SQL Server's own words.
_EXCEPTIONS = {
    "timeout": "Execution Timeout Expired.  The timeout period elapsed prior to completion of "
    "the operation or the server is not responding.",
    "deadlock": "Transaction (Process ID 61) was deadlocked on lock resources with another "
    "process and has been chosen as the deadlock victim. Rerun the transaction.",
}


def store(database, name, table):
    """Store float32 values as the shortest decimals that stand for them, as a server prints."""
    columns = [
        column.cast(pa.string()).cast(pa.float64()).to_pylist()
        if column.type == "float"
        else column.to_pylist()
        for column in table.columns
    ]
    database.execute(f"CREATE TABLE {name} ({', '.join(table.column_names)})")
    marks = ", ".join("?" * len(columns))
    database.executemany(f"INSERT INTO {name} VALUES ({marks})", zip(*columns, strict=True))


class SqlServer(HTTPServer):
    """`faults` is consumed one entry per query, and None answers properly."""

    def __init__(self, database, handler, path):
        super().__init__(("127.0.0.1", 0), handler)
        self.database = database
        self.url = f"http://127.0.0.1:{self.server_port}{path}"
        self.row_limit = 500_000
        self.faults = iter(())
        self.too_slow = lambda sql: False
        self.queries = []
        self.times = []

    def receive(self, sql):
        """Record a query, and return the fault that it is to meet."""
        self.queries.append(sql)
        self.times.append(time.time())
        return "timeout" if self.too_slow(sql) else next(self.faults, None)

    @contextmanager
    def running(self):
        with self:
            thread = threading.Thread(target=self.serve_forever, args=(0.01,))
            thread.start()
            try:
                yield self
            finally:
                self.shutdown()
                thread.join()


class QuietHandler(BaseHTTPRequestHandler):
    def reply(self, status, body="", headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body.encode())} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def every_other_query(faults):
    return cycle([entry for fault in faults for entry in (fault, None)])


def _csv(rows):
    def cell(value):
        return "" if value is None else f'"{value}"' if "," in str(value) else str(value)

    return "#Table1\n" + "".join(",".join(map(cell, row)) + "\n" for row in rows)


class _Handler(QuietHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        parameters = {key.lower(): value for key, value in parse_qsl(address.query)}
        if address.path.startswith("/dr13/"):
            self.reply(302, headers={"Location": self.server.url})
        elif not address.path.startswith("/dr17/"):
            self.reply(404, "<html><h1>No such release</h1></html>")
        elif len(address.query) > _LONGEST_QUERY_STRING:
            self.reply(400, "<html>The length of the query string exceeds the limit.</html>")
        elif "cmd" not in parameters:
            self.exception("There is no query in the address.", 400)
        elif parameters.get("format", "csv").lower() != "csv":
            self.reply(200, "[]")
        else:
            self.search(parameters["cmd"])

    def do_POST(self):
        """The body is never looked at."""
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()

    def search(self, sql):
        fault = self.server.receive(sql)
        if fault == "throttle":
            self.rejection("ERROR: Maximum 60 queries allowed per minute. Rejected query: ", sql)
        elif not sql.lower().lstrip().startswith("select "):
            self.rejection("error: must be a select statement: ", sql)
        elif fault in _EXCEPTIONS:
            self.exception(_EXCEPTIONS[fault])
        elif fault == "html":
            self.reply(200, "<html><style>p {}</style><p>Down for maintenance</p></html>")
        elif fault == "unavailable":
            self.reply(503, "<html><h2>Service Unavailable</h2></html>")
        elif fault == "gateway":
            self.reply(504, "<html><h1>Gateway Time-out</h1></html>")
        elif fault != "hang_up":
            self.run_query(sql.replace(";", "#"), fault)

    def run_query(self, sql, fault):
        try:
            cursor = self.server.database.execute(sql)
        except sqlite3.Error as error:
            self.exception(str(error))
            return
        names = [column[0] for column in cursor.description]
        body = _csv([names, *cursor.fetchmany(self.server.row_limit)])
        if fault == "dropped":
            self.reply(200, body[: len(body) // 2], {"Content-Length": len(body)})
        else:
            self.reply(200, body[:-2] if fault == "cut_unannounced" else body)

    def rejection(self, message, sql):
        """What spExecuteSQL refuses comes back as a table."""
        self.reply(200, _csv([["error_message"], [message + sql]]))

    def exception(self, message, status=500):
        kind = HTTPStatus(status).phrase.replace(" ", "")
        self.reply(
            status, json.dumps({"ErrorCode": status, "ErrorType": kind, "ErrorMessage": message})
        )


@contextmanager
def serving(sources=None, galaxies=None):
    """Serve a simulated star survey, or simulated galaxies with spectra."""
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as database:
        store(database, "stored", galaxies if sources is None else sources)
        if sources is None:
            database.executescript(
                """
                CREATE VIEW PhotoPrimary AS SELECT *, 3 AS type, 1 AS clean FROM stored;
                CREATE TABLE SpecObj AS SELECT objID AS bestObjID, z, 1e-5 AS zErr, zWarning,
                    IIF(objID % 10, 'GALAXY', 'QSO') AS class FROM stored;
                """
            )
        else:
            model = ", ".join(f"psfMag_{band} AS modelMag_{band}" for band in "ugriz")
            database.execute(
                f"CREATE VIEW PhotoPrimary AS SELECT *, {model}, 1 AS clean FROM stored"
            )
        database.execute("CREATE VIEW Galaxy AS SELECT * FROM PhotoPrimary WHERE type = 3")
        database.execute("CREATE INDEX place ON stored (ra, dec)")
        path = "/dr17/SkyServerWS/SearchTools/SqlSearch"
        with SqlServer(database, _Handler, path).running() as server:
            yield server
