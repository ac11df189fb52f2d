"""A stand-in TAP server on loopback, for the faults that a real one cannot be made to show.

It follows TAP 1.1 and UWS 1.1, and runs the queries in SQLite.
"""

import sqlite3
from contextlib import closing, contextmanager
from itertools import count
from urllib.parse import parse_qsl
from xml.sax.saxutils import escape

from tests.catalog.skyserver import QuietHandler, SqlServer, store

FAULTS = ("unavailable", "rate_limit", "html", "hang_up", "lost", "dropped", "cut_unannounced")
_DATATYPES = {"int64": "long", "int32": "int", "int16": "short", "string": "char"}
_ERRORS = {"timeout": "ERROR: canceling statement due to statement timeout"}
_JOB = """<uws:job xmlns:uws="http://www.ivoa.net/xml/UWS/v1.0" version="1.1"
xmlns:xlink="http://www.w3.org/1999/xlink"><uws:jobId>{name}</uws:jobId>
<uws:phase>{phase}</uws:phase><uws:results>{result}</uws:results>{error}</uws:job>"""
_VOTABLE = """<?xml version="1.0"?>
<VOTABLE version="1.3" xmlns="http://www.ivoa.net/xml/VOTable/v1.3"><RESOURCE type="results">
<INFO name="QUERY_STATUS" value="OK"/><TABLE>{fields}<DATA><TABLEDATA>{rows}</TABLEDATA></DATA>
</TABLE>{status}</RESOURCE></VOTABLE>"""


class _Handler(QuietHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path == "/tap/async":
            self.create(form)
        elif job := self.job():
            if self.path.endswith("/phase"):
                job |= self.run(job)
            elif self.server.fixed_lifetime:
                self.reply(403, "The destruction time cannot be changed")
                return
            else:
                self.server.destructions.append(form["DESTRUCTION"])
            self.reply(303, headers={"Location": job["url"]})

    def do_GET(self):
        if self.path == "/tap/async":
            self.reply(200, '<uws:jobs xmlns:uws="http://www.ivoa.net/xml/UWS/v1.0"/>')
        elif not (job := self.job()):
            return
        elif self.path.endswith("/result"):
            body = job["table"]
            half = body[: len(body) // 2]
            if job["fault"] == "dropped":
                self.reply(200, half, {"Content-Length": len(body)})
            else:
                self.reply(200, half if job["fault"] == "cut_unannounced" else body)
        elif job["fault"] == "lost" and job["phase"] != "PENDING":
            self.reply(502, "<html><h1>Bad Gateway</h1></html>")
        else:
            result = f'<uws:result id="result" xlink:href="{job["url"]}/results/result"/>'
            error = f"<uws:message>{escape(job.get('error', ''))}</uws:message>"
            error = f'<uws:errorSummary type="fatal">{error}</uws:errorSummary>'
            parts = {"result": result * ("table" in job), "error": error * ("error" in job)}
            self.reply(200, _JOB.format(**job | parts))

    def do_DELETE(self):
        if job := self.job():
            del self.server.jobs[job["name"]]
            self.reply(303, headers={"Location": f"{self.server.url}/async"})

    def job(self):
        job = self.server.jobs.get(self.path.removeprefix("/tap/async/").partition("/")[0])
        return job or self.reply(404, "<html><h1>No such resource</h1></html>")

    def create(self, form):
        fault = self.server.receive(form["QUERY"])
        if fault == "unavailable":
            self.reply(503, "<html><h1>Down for maintenance</h1></html>")
        elif fault == "rate_limit":
            self.reply(429, "Too many jobs", {"Retry-After": self.server.retry_after_s})
        elif fault == "html":
            self.reply(200, "<html><p>Down for maintenance</p></html>")
        elif fault != "hang_up":
            name = str(next(self.server.numbers))
            url = f"{self.server.url}/async/{name}"
            job = {"name": name, "url": url, "phase": "PENDING", "fault": fault}
            self.server.jobs[name] = job | form
            self.reply(303, headers={"Location": url})

    def run(self, job):
        if job["fault"] in ("ABORTED", "EXECUTING", "QUEUED"):
            return {"phase": job["fault"]}
        if job["fault"] in _ERRORS:
            return {"phase": "ERROR", "error": _ERRORS[job["fault"]]}
        try:
            cursor = self.server.database.execute(job["QUERY"])
        except sqlite3.Error as error:
            return {"phase": "ERROR", "error": str(error)}
        return {"phase": "COMPLETED", "table": self.votable(cursor, job)}

    def votable(self, cursor, job):
        server = self.server
        rows = cursor.fetchmany(min(server.row_limit, int(job.get("MAXREC", 2000))))
        overflow = (cursor.fetchone() and server.flags_overflow) or job["fault"] == "overflow"
        status = '<INFO name="QUERY_STATUS" value="OVERFLOW"/>' if overflow else ""
        if job["fault"] == "late_error":
            status = '<INFO name="QUERY_STATUS" value="ERROR">The disk is full</INFO>'
        fields = ""
        for name, *_ in cursor.description:
            kind = server.datatypes.get(name, "long")
            size = ' arraysize="*"' * (kind == "char")
            fields += f'<FIELD name="{server.spelling(name)}" datatype="{kind}"{size}/>'
        cells = (("<TD/>" if v is None else f"<TD>{v}</TD>" for v in row) for row in rows)
        body = "".join(f"<TR>{''.join(row)}</TR>" for row in cells)
        return _VOTABLE.format(fields=fields, rows=body, status=status)


@contextmanager
def serving(name, table):
    """Serve an Arrow table as `name`, which is SCHEMA.TABLE."""
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as database:
        database.execute(f"ATTACH ':memory:' AS {name.partition('.')[0]}")
        store(database, name, table)
        server = SqlServer(database, _Handler, "/tap")
        server.datatypes = {f.name: _DATATYPES.get(str(f.type), str(f.type)) for f in table.schema}
        server.jobs, server.numbers, server.destructions = {}, count(), []
        server.flags_overflow, server.fixed_lifetime, server.retry_after_s = True, False, 0
        server.spelling = str
        with server.running():
            yield server
