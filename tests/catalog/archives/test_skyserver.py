from itertools import repeat

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import requests
import yaml
from astropy.io import fits

from skysieve.catalog.archives.skyserver import SkyServerClient
from skysieve.catalog.files import describe_file
from skysieve.config.simulation import SimulatedStars
from skysieve.errors import InputError
from skysieve.report.catalog import file_tables
from skysieve.simulate.galaxies import simulate_galaxies
from skysieve.simulate.survey import Survey
from skysieve.storage import read_json
from tests.catalog.archives.downloads import (
    NO_WAITING,
    area_in,
    assert_same_rows,
    download,
    row_queries,
)
from tests.catalog.samples import galaxies_in
from tests.catalog.skyserver import FAULTS, every_other_query, serving
from tests.running import ROOT, run_snakemake


@pytest.fixture(scope="module")
def survey():
    settings = SimulatedStars(simulate="pal5", ra=(227, 231), dec=(-1.5, 1.5), density=0.5)
    return Survey(settings).tables()[0]


@pytest.fixture
def few(survey):
    """300 sources in one parcel, some on its edges and on the lines that it splits along."""
    table = survey[:300].to_pydict()
    rng = np.random.default_rng(0)
    table["ra"] = [227.5, 228.75, 228.125, *rng.uniform(227.5, 230, 297)]
    table["dec"] = [-2.5, -1.25, -1.25, *rng.uniform(-2.5, 0, 297)]
    return pa.table(table, survey.schema)


@pytest.fixture
def server(few):
    beyond = few[:2].to_pydict() | {"ra": [230, 229], "dec": [-1, 0]}
    with serving(pa.concat_tables([few, pa.table(beyond, few.schema)])) as stand_in:
        yield stand_in


def fetch(server, folder, key="tails.catalog", release="dr17", **settings):
    return download(server.url.replace("dr17", release), folder, "sdss", key, **settings)


def test_the_stand_in_reads_only_the_address_and_gives_sql_errors_status_500(server):
    count = {"cmd": "SELECT COUNT(*) AS n FROM PhotoPrimary", "format": "csv"}
    assert requests.get(server.url, params=count).text == "#Table1\nn\n302\n"
    assert requests.post(server.url, data=count).status_code == 400
    assert requests.get(server.url, params={"cmd": "SELECT x FROM y"}).status_code == 500


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_retried_on_both_count_and_rows(server, few, tmp_path, fault):
    server.faults = iter([fault, None, fault])
    parcel = fetch(server, tmp_path)
    assert_same_rows(parcel, few)
    assert parcel == parcel.sort_by("objID")
    assert len(server.queries) == 4


@pytest.mark.parametrize("foreseen", [False, True])
def test_a_capped_parcel_is_split(server, few, tmp_path, monkeypatch, foreseen):
    server.row_limit = 70
    if foreseen:
        monkeypatch.setattr(SkyServerClient, "ROW_LIMIT", 70)
    assert_same_rows(fetch(server, tmp_path), few)
    sizes = [len(server.database.execute(sql).fetchall()) for sql in row_queries(server)]
    assert sum(size > 70 for size in sizes) == (0 if foreseen else 2)


@pytest.mark.parametrize("counts_too", [False, True])
def test_a_query_that_times_out_is_split_and_not_repeated(server, few, tmp_path, counts_too):
    server.too_slow = lambda sql: area_in(sql) > 2 and (counts_too or "COUNT" not in sql)
    assert_same_rows(fetch(server, tmp_path), few)
    assert len(set(server.queries)) == len(server.queries) == (11 if counts_too else 14)
    assert describe_file(str(tmp_path / "parcel.parquet"))["download"]["rows"] == len(few)


@pytest.mark.parametrize(("fault", "reason"), [("timeout", "Timeout Expired"), ("gateway", "504")])
def test_a_server_that_always_times_out_is_soon_left_alone(server, tmp_path, fault, reason):
    server.faults = repeat(fault)
    with pytest.raises(InputError, match=f"even the small piece.*{reason}"):
        fetch(server, tmp_path)
    assert [2.5**2 / area_in(sql) for sql in server.queries] == [1, 2, 4, 8, 16]


def test_rows_that_no_split_can_part_are_refused(few, tmp_path):
    with serving(few.take([5] * 4)) as server:
        server.row_limit = 3
        with pytest.raises(InputError, match=r"even the small piece.*4 rows"):
            fetch(server, tmp_path)


def test_counts_that_do_not_add_up_are_refused(server, tmp_path):
    def lose_a_row_after_the_count():
        yield None
        server.database.execute("DELETE FROM stored WHERE rowid = 9")

    server.faults = lose_a_row_after_the_count()
    with pytest.raises(InputError, match=r"counts 300 rows .* but 299 in its halves"):
        fetch(server, tmp_path)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("throttle", "Maximum 60 queries"),
        ("html", "asked for: Down for maintenance"),
        ("deadlock", "deadlock victim"),
        ("unavailable", "status 503: Service Unavailable"),
        ("dropped", "connection failed"),
    ],
)
def test_a_lasting_fault_is_refused_with_the_servers_reason(server, tmp_path, fault, reason):
    server.faults = repeat(fault)
    with pytest.raises(InputError, match=f"failed 3 times.*{reason}"):
        fetch(server, tmp_path)


def test_a_refusal_is_not_retried(server, tmp_path):
    with pytest.raises(InputError, match="refused a query: status 404: No such release"):
        fetch(server, tmp_path, release="dr29")
    with pytest.raises(InputError, match=f"refused a query: it points to {server.url}"):
        fetch(server, tmp_path, release="dr13")
    with pytest.raises(InputError, match="refused a query: no such table: SpecObj"):
        fetch(server, tmp_path, "photoz.training")
    assert len(server.queries) == 1


def test_separate_jobs_share_one_rate_limit(server, tmp_path):
    waits = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("time.time", lambda: 1000.0 + sum(waits))
        patch.setattr("time.sleep", waits.append)
        for _ in range(2):
            fetch(server, tmp_path, queries_per_minute=50)
    np.testing.assert_allclose(np.diff(server.times), [1.2] * 3)


def test_an_empty_parcel_is_valid_and_records_its_origin(server, tmp_path):
    assert len(fetch(server, tmp_path, box={"ra": [0, 1], "dec": [0, 1]})) == 0
    record = describe_file(str(tmp_path / "parcel.parquet"))
    facts = dict(file_tables([record])[1].rows)
    assert (facts["Release"], facts["Address"]) == ("DR17", server.url)
    assert "p.ra >= 0.0000000000 AND p.ra < 2.5" in facts["Query of the first parcel"]


@pytest.mark.parametrize("key", ["photoz.training", "photoz.predict"])
def test_galaxy_samples_arrive_ready_to_read(tmp_path, key):
    table = next(simulate_galaxies(300, seed=0)).drop_columns(["ra", "dec"])
    table = table.append_column("ra", [np.linspace(227.6, 228.7, 300)])
    table = table.append_column("dec", [np.linspace(-1.2, -0.1, 300)])
    with serving(galaxies=table) as server:
        fetch(server, tmp_path, key)
    galaxies, rows = galaxies_in(tmp_path / "parcel.parquet"), table.to_pandas()
    rows = rows[(rows.petroMag_r > 0) & (rows.petroMag_r - rows.extinction_r <= 17.77)]
    if key == "photoz.training":
        rows = rows[rows.objID % 10 != 0]
        np.testing.assert_array_equal(galaxies.redshift, rows.z)
    assert galaxies.id.to_pylist() == list(rows.objID)
    assert set(galaxies.errors) == {"petrosian", "model", "dereddened"}
    np.testing.assert_array_equal(
        [galaxies.petro_r50, galaxies.petro_r90], [rows.petroR50_r, rows.petroR90_r]
    )


def test_the_workflow_gives_the_files_map_through_a_faulty_server(survey, tmp_path):
    def run(name, catalog, target="matched-filter/significance.fits", *flags, check=True, **more):
        tails = {"catalog": catalog, "cluster": {"ra": 229.022, "dec": -0.112}, **more}
        config = {"name": name, "tails": tails | {"methods": "matched-filter"}}
        return run_snakemake(
            tmp_path, config, f"results/{name}/tails/{target}", *flags, check=check
        )

    with serving(survey) as server:
        source = {"sdss": "DR17", "field_deg": 4, "url": server.url}
        source["queries_per_minute"] = NO_WAITING
        server.faults = iter([None] * 3 + ["html"] * 2)
        stopped = run("server", source | {"attempts": 2}, check=False)
        assert stopped.returncode
        assert "Down for maintenance" in stopped.stdout
        assert "Traceback" not in stopped.stdout
        finished = {
            path: path.stat().st_mtime_ns for path in tmp_path.glob("downloads/**/*.parquet")
        }
        assert 1 <= len(finished) < 6

        server.row_limit = len(survey) // 5
        server.faults = every_other_query(FAULTS)
        run("server", source)
        assert finished == {path: path.stat().st_mtime_ns for path in finished}
        asked = len(server.queries)
        run("other", source, "catalog.json", "--forceall", cuts={"faint_mag": 21})
        assert len(server.queries) == asked

    pq.write_table(survey, tmp_path / "survey.parquet")
    run("file", "survey.parquet")
    results = [tmp_path / "results" / name / "tails" for name in ("server", "file")]
    summaries = [read_json(folder / "catalog.json") for folder in results]
    assert summaries[0]["cuts"] == summaries[1]["cuts"]
    assert sum(file["download"]["rows"] for file in summaries[0]["files"]) == len(survey)
    maps = [fits.getdata(f / "matched-filter/significance.fits", memmap=False) for f in results]
    assert np.isfinite(maps[1]).sum() > 100
    np.testing.assert_allclose(*maps, atol=1e-4)


@pytest.mark.slow
def test_the_shipped_pal_5_config_gives_the_files_maps_through_a_faulty_server(tmp_path):
    survey = Survey(SimulatedStars(simulate="pal5", density=0.1)).tables()[0]
    pq.write_table(survey, tmp_path / "survey.parquet")
    config = yaml.safe_load((ROOT / "config" / "pal5-sdss.yaml").read_text())
    tails = config["tails"]
    with serving(survey) as server:
        server.row_limit = 6000
        server.faults = every_other_query(FAULTS)
        source = tails["catalog"] | {"url": server.url, "queries_per_minute": NO_WAITING}
        run_snakemake(tmp_path, {"name": "server", "tails": tails | {"catalog": source}}, cores=2)
    assert (tmp_path / "results" / "server" / "report.html").exists()

    maps = [f"tails/{method}/significance.fits" for method in tails["methods"]]
    from_file = {"name": "file", "tails": tails | {"catalog": "survey.parquet"}}
    run_snakemake(tmp_path, from_file, *(f"results/file/{each}" for each in maps), cores=2)
    for each in maps:
        ours, reference = (
            fits.getdata(tmp_path / "results" / name / each, memmap=False)
            for name in ("server", "file")
        )
        assert np.isfinite(reference).sum() > 10_000
        np.testing.assert_allclose(ours, reference, atol=1e-4)
