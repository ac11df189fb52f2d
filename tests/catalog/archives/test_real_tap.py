"""Downloads through a real TAP server. Each query takes it seconds, so there are few."""

import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
import requests
from astropy.io import fits
from astropy.table import Table

from skysieve.sky.projection import separation_deg
from skysieve.storage import read_json
from tests.catalog.archives.decam_rows import decam_rows
from tests.catalog.archives.downloads import NO_WAITING, assert_same_rows, download
from tests.catalog.archives.gaia_field import gaia_field
from tests.catalog.archives.tapserver import serving
from tests.running import run_snakemake, snakemake_command

pytestmark = pytest.mark.slow


@contextmanager
def real_server(folder, tables, row_limit):
    """SKYSIEVE_WITH_TAP names a program that serves FITS tables while it runs a command."""
    if "SKYSIEVE_WITH_TAP" not in os.environ:
        pytest.skip("needs a TAP server: set SKYSIEVE_WITH_TAP to `with-tap TABLE=FITS -- COMMAND`")
    command = [os.environ["SKYSIEVE_WITH_TAP"]]
    for name, table in tables.items():
        columns = {key: np.array(table[key]) for key in table.column_names}
        columns = {key: v.astype("S") if v.dtype == object else v for key, v in columns.items()}
        Table(columns).write(folder / f"{name}.fits")
        command.append(f"{name}={folder / name}.fits")
    # The server lasts until its input is closed.
    command += ["--", "sh", "-c", 'echo "$TAP_URL"; exec cat']
    environment = os.environ | {"TAP_MAX_ROWS": str(row_limit)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as server:
        url = server.stdout.readline().strip()
        assert url.startswith("http://127.0.0.1:")
        yield url


def jobs_on(url):
    """Return each job's phase, by its name."""
    listing = requests.get(f"{url}/async").text
    return dict(re.findall(r'jobref id="(\S+)".*?phase>(\w+)<', listing, re.DOTALL))


def test_a_real_server_answers_each_decam_query_as_the_stand_in_does(tmp_path):
    served = {survey: decam_rows(survey) for survey in ("des", "delve", "legacy")}
    with real_server(tmp_path, dict(served.values()), row_limit=1000) as url:
        before = jobs_on(url)
        # Someone else's job, which must be left alone.
        requests.post(f"{url}/async", {"LANG": "ADQL", "QUERY": "SELECT 1"})
        (another,) = jobs_on(url).keys() - before.keys()
        for survey, table in served.items():
            for key, rows in (("tails.catalog", 60), ("photoz.predict", 20)):
                with serving(*table) as stand_in:
                    expected = download(stand_in.url, tmp_path, survey, key)
                assert len(expected) == rows
                assert_same_rows(download(url, tmp_path, survey, key), expected)
        assert jobs_on(url).keys() - before.keys() == {another}
        requests.delete(f"{url}/async/{another}")


def test_a_gaia_field_across_ra_0_is_interrupted_and_resumed_and_equals_the_file(tmp_path):
    centre, radius, row_limit = {"ra": 0.15, "dec": -29.7}, 2, 4500
    field = gaia_field(*centre.values(), 2.1, stars=12_000, members=1500)
    inside = separation_deg(*centre.values(), field["ra"], field["dec"]) <= radius
    pq.write_table(field.filter(inside), tmp_path / "field.parquet")

    def config(name, catalog):
        tails = {"catalog": catalog, "cluster": centre, "methods": "matched-filter"}
        return {"name": name, "tails": tails}

    def parcels():
        return {p: p.stat().st_mtime_ns for p in tmp_path.glob("downloads/v1/*/*/ra*.parquet")}

    with real_server(tmp_path, {"gaiadr3.gaia_source": field}, row_limit) as url:
        source = {"gaia": "DR3", "radius_deg": radius, "url": url}
        from_server = config("server", source | {"queries_per_minute": NO_WAITING})
        before = jobs_on(url).keys()

        def started_jobs():
            return {job for job, phase in jobs_on(url).items() if phase != "PENDING"} - before

        command, log = snakemake_command(tmp_path, from_server), tmp_path / "interrupted.log"
        # A shell's background job ignores SIGINT, and its children would inherit that.
        heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        start = partial(subprocess.Popen, command, process_group=0, preexec_fn=heed)
        with log.open("w") as file, start(stderr=file) as run:
            while run.poll() is None and not (parcels() and started_jobs()):
                time.sleep(0.3)
            os.killpg(run.pid, signal.SIGINT)  # As Ctrl-C does.
        finished = parcels()
        assert run.returncode
        assert 1 <= len(finished) < 4
        assert not started_jobs()

        before = jobs_on(url).keys()
        resumed = run_snakemake(tmp_path, from_server)
        assert jobs_on(url).keys() <= before
    assert f"stops after {row_limit:,} rows" in log.read_text() + resumed.stdout
    assert finished.items() < parcels().items()

    tables = [pq.read_table(path) for path in parcels()]
    assert max(map(len, tables)) > row_limit
    fetched = pa.concat_tables(tables)
    assert pc.min_max(fetched["ra"]).as_py() == pytest.approx({"min": 0, "max": 360}, abs=0.01)
    wanted = pc.is_in(fetched["source_id"], field.filter(inside)["source_id"].combine_chunks())
    assert_same_rows(fetched.filter(wanted), field.filter(inside))

    run_snakemake(tmp_path, config("file", "field.parquet"))
    results = [tmp_path / "results" / name / "tails" for name in ("server", "file")]
    assert [read_json(folder / "catalog.json")["stars"] for folder in results] == [inside.sum()] * 2
    maps = [fits.getdata(f / "matched-filter/significance.fits", memmap=False) for f in results]
    assert np.isfinite(maps[1]).sum() > 100
    np.testing.assert_allclose(*maps, atol=1e-4)
    members = [set(Table.read(f / "matched-filter/members.ecsv")["id"]) for f in results]
    assert members[0] == members[1]
    assert len(members[0] & set(field["source_id"][12_000:].to_pylist())) > 1000
