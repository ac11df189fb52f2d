"""A stand-in for SDSS SkyServer on loopback. It runs the SQL that it is sent, in SQLite."""

import json
import re
import sqlite3
import threading
import time
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import cycle
from urllib.parse import parse_qs

import numpy as np

FAULTS = ("throttle", "error_csv", "html", "json", "dropped", "cut_unannounced", "hang_up")
_REFUSED_SQL = re.compile(r"^(?!\s*SELECT\b)|;|\bUNION\b(?! ALL)", re.IGNORECASE)


def _store(database, name, table):
    """Store float32 values as the shortest decimals that stand for them, as a server prints."""
    columns = [
        np.asarray(column).astype(str).astype(float).tolist()
        if column.type == "float"
        else column.to_pylist()
        for column in table.columns
    ]
    database.execute(f"CREATE TABLE {name} ({', '.join(table.column_names)})")
    marks = ", ".join("?" * len(columns))
    database.executemany(f"INSERT INTO {name} VALUES ({marks})", zip(*columns, strict=True))


class StandIn(HTTPServer):
    """`faults` is consumed one entry per query, and None answers properly."""

    def __init__(self, database):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.database = database
        self.url = f"http://127.0.0.1:{self.server_port}/dr17/SkyServerWS/SearchTools/SqlSearch"
        self.row_limit = 500_000
        self.faults = iter(())
        self.queries = []
        self.times = []

    def switch_on_faults(self):
        self.faults = cycle([entry for fault in FAULTS for entry in (fault, None)])

    def answer(self, sql):
        if _REFUSED_SQL.search(sql):
            raise sqlite3.Error("Only a single SELECT is allowed")
        cursor = self.database.execute(sql)
        rows = [[column[0] for column in cursor.description], *cursor.fetchmany(self.row_limit)]
        return "#Table1\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.server.queries.append(form["cmd"][0])
        self.server.times.append(time.time())
        fault = next(self.server.faults, None)
        if not self.path.startswith("/dr17/") or form["format"] != ["csv"]:
            self.reply(404, "<html><h1>No such release</h1></html>")
        elif fault == "throttle":
            self.reply(200, "#Table1\nerror_message\nERROR: Maximum 60 queries allowed per minute.")
        elif fault == "error_csv":
            self.reply(200, '#Table1\nerror_message\n"Execution Timeout Expired"\n')
        elif fault == "html":
            self.reply(200, "<html><style>p {}</style><p>Down for maintenance</p></html>")
        elif fault == "json":
            self.reply(500, json.dumps({"ErrorMessage": "Deadlock victim"}))
        elif fault != "hang_up":
            self.run_query(form["cmd"][0], fault)

    def run_query(self, sql, fault):
        try:
            body = self.server.answer(sql)
        except sqlite3.Error as error:
            self.reply(400, json.dumps({"ErrorMessage": str(error)}))
            return
        if fault == "dropped":
            self.reply(200, body[: len(body) // 2], promised=len(body))
        else:
            self.reply(200, body[:-2] if fault == "cut_unannounced" else body)

    def reply(self, status, body, promised=None):
        self.send_response(status)
        self.send_header("Content-Length", str(promised or len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving(sources=None, galaxies=None):
    """Serve a simulated star survey, or simulated galaxies with spectra."""
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as database:
        _store(database, "stored", galaxies if sources is None else sources)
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
        with StandIn(database) as server:
            thread = threading.Thread(target=server.serve_forever, args=(0.01,))
            thread.start()
            try:
                yield server
            finally:
                server.shutdown()
                thread.join()
