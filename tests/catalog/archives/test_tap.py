from datetime import UTC, datetime, timedelta
from itertools import repeat

import pyarrow as pa
import pytest

from skysieve.catalog.archives import tap
from skysieve.catalog.files import describe_file
from skysieve.errors import InputError
from tests.catalog.archives.downloads import area_in, assert_same_rows, download, row_queries
from tests.catalog.archives.gaia_field import gaia_field
from tests.catalog.archives.tapserver import FAULTS, serving

STARS = gaia_field(228.125, -0.625, 0.6, 120)


@pytest.fixture
def server():
    outside = gaia_field(229.5, -0.625, 0.6, 5)
    with serving("gaiadr3.gaia_source", pa.concat_tables([STARS, outside])) as stand_in:
        yield stand_in
        assert stand_in.jobs == {}


def test_identifiers_stay_exact_and_nulls_stay_null(server, tmp_path):
    server.spelling = str.upper  # ESA has answered with SOURCE_ID.
    parcel = download(f"{server.url}/", tmp_path, "gaia")
    assert_same_rows(parcel, STARS)
    assert 0 < parcel["pmra"].null_count < parcel["radial_velocity"].null_count < len(parcel)
    record = describe_file(str(tmp_path / "parcel.parquet"))["download"]
    assert (record["format_version"], record["release"], record["rows"]) == (1, "Gaia DR3", 120)
    assert server.queries[1:] == [record["query"]]


def test_identifiers_that_come_as_floats_are_refused(server, tmp_path):
    server.datatypes["source_id"] = "double"
    with pytest.raises(InputError, match="source_id as floating point"):
        download(server.url, tmp_path, "gaia")


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_retried_on_both_count_and_rows(server, tmp_path, fault):
    server.faults = iter([fault, None, fault])
    assert_same_rows(download(server.url, tmp_path, "gaia"), STARS)
    assert len(server.queries) == 4


@pytest.mark.parametrize("flagged", [True, False])
def test_a_truncated_reply_is_split_and_the_limit_is_learned(server, tmp_path, flagged):
    server.row_limit, server.flags_overflow = 25, flagged
    assert_same_rows(download(server.url, tmp_path, "gaia"), STARS)
    sizes = [len(server.database.execute(sql).fetchall()) for sql in row_queries(server)]
    assert sum(size > 25 for size in sizes) == 2


def test_a_flagged_reply_is_not_kept_even_if_it_matches_the_count(server, tmp_path):
    server.faults = iter([None, "overflow"])
    assert_same_rows(download(server.url, tmp_path, "gaia"), STARS)
    assert len(row_queries(server)) == 3


@pytest.mark.parametrize("fault", ["timeout", "ABORTED", "EXECUTING"])
def test_a_query_that_takes_too_long_is_split(server, tmp_path, monkeypatch, fault):
    monkeypatch.setattr(tap, "LONGEST_JOB_S", 0)
    server.faults = iter([None, fault])
    assert_same_rows(download(server.url, tmp_path, "gaia"), STARS)
    assert [area_in(sql) / 1.25**2 for sql in row_queries(server)] == [1, 0.5, 0.5]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("unavailable", "status 503: Down for maintenance"),
        ("QUEUED", "still QUEUED"),
        ("html", "not TAP"),
        ("hang_up", "connection failed"),
    ],
)
def test_a_lasting_fault_ends_with_the_reason(server, tmp_path, monkeypatch, fault, reason):
    monkeypatch.setattr(tap, "LONGEST_JOB_S", 0)
    server.faults = repeat(fault)
    with pytest.raises(InputError, match=f"failed 3 times.*{reason}"):
        download(server.url, tmp_path, "gaia")
    assert len(server.queries) == 3


def test_a_refusal_is_not_retried(server, tmp_path):
    with pytest.raises(InputError, match="status 404: No such resource"):
        download(f"{server.url}/sync", tmp_path, "gaia")
    with pytest.raises(InputError, match=r"no such table: des_dr2\.main"):
        download(server.url, tmp_path, "des")
    server.faults = iter([None, "late_error"])
    with pytest.raises(InputError, match="The disk is full"):
        download(server.url, tmp_path, "gaia")
    assert len(server.queries) == 3


def test_the_pause_that_a_server_asks_for_is_kept(server, tmp_path, monkeypatch):
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    server.faults, server.retry_after_s = iter(["rate_limit"]), 90
    download(server.url, tmp_path, "gaia")
    assert max(waits) == 90


def test_an_interrupted_job_is_deleted_and_a_killed_one_expires(server, tmp_path, monkeypatch):
    def interrupt(_):
        if server.jobs:
            raise KeyboardInterrupt

    monkeypatch.setattr("time.sleep", interrupt)
    server.faults = iter(["EXECUTING"])
    with pytest.raises(KeyboardInterrupt):
        download(server.url, tmp_path, "gaia")
    assert server.jobs == {}
    (end,) = map(datetime.fromisoformat, server.destructions)
    assert timedelta(hours=1) < end - datetime.now(UTC) <= timedelta(hours=2)


def test_a_server_may_refuse_to_shorten_a_jobs_life(server, tmp_path):
    server.fixed_lifetime = True
    assert_same_rows(download(server.url, tmp_path, "gaia"), STARS)
