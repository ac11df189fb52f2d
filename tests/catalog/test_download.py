from itertools import repeat

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from astropy.io import fits
from hypothesis import given
from hypothesis import strategies as st

from skysieve.catalog.archives.sdss import download
from skysieve.catalog.archives.sdss.client import SkyServer
from skysieve.catalog.archives.sdss.tiles import WHOLE_SKY, Tile, tiles_over
from skysieve.catalog.files import describe_file
from skysieve.config.run import parse_config
from skysieve.config.simulation import SimulatedStars
from skysieve.errors import InputError
from skysieve.report.catalog import file_tables
from skysieve.simulate.galaxies import simulate_galaxies
from skysieve.simulate.survey import Survey
from skysieve.sky.projection import Projection
from skysieve.sky.regions import Cone
from skysieve.storage import read_json
from skysieve.workflow.sources import missing_tiles
from tests.catalog.samples import galaxies_in
from tests.catalog.skyserver import FAULTS, serving
from tests.running import ROOT, run_snakemake

TILE = Tile(227.5, 230, -2.5, 0)
NO_WAITING = 60_000


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(scope="module")
def survey():
    settings = SimulatedStars(simulate="pal5", ra=(227, 231), dec=(-1.5, 1.5), density=0.5)
    return Survey(settings).tables()[0]


@pytest.fixture
def few(survey):
    """300 sources in TILE, some on its edges and on the lines that it splits along."""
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


def fetch(server, folder, sample="sources", tile=TILE, rate=NO_WAITING, url=None):
    client = SkyServer(url or server.url, rate, 3, folder / "clock")
    download.download_tile(client, "DR17", sample, tile, folder / "tile.parquet")
    return pq.read_table(folder / "tile.parquet")


def assert_same_rows(tile, expected):
    assert tile.select(expected.column_names).to_pydict() == expected.sort_by("objID").to_pydict()


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_retried_on_both_count_and_rows(server, few, tmp_path, fault):
    server.faults = iter([fault, None, fault])
    assert_same_rows(fetch(server, tmp_path), few)
    assert len(server.queries) == 4


@pytest.mark.parametrize("foreseen", [False, True])
def test_a_capped_tile_is_split(server, few, tmp_path, monkeypatch, foreseen):
    server.row_limit = 70
    if foreseen:
        monkeypatch.setattr(download, "ROW_LIMIT", 70)
    assert_same_rows(fetch(server, tmp_path).sort_by("objID"), few)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("throttle", "Maximum 60 queries"),
        ("error_csv", "Execution Timeout Expired"),
        ("html", "asked for: Down for maintenance"),
        ("json", "status 500: Deadlock victim"),
        ("dropped", "connection failed"),
    ],
)
def test_a_lasting_fault_is_refused_with_the_servers_reason(server, tmp_path, fault, reason):
    server.faults = repeat(fault)
    with pytest.raises(InputError, match=f"failed 3 times.*{reason}"):
        fetch(server, tmp_path)


def test_a_refusal_is_not_retried(server, tmp_path):
    with pytest.raises(InputError, match="status 404: No such release"):
        fetch(server, tmp_path, url=server.url.replace("dr17", "dr29"))
    with pytest.raises(InputError, match="status 400: no such table: SpecObj"):
        fetch(server, tmp_path, "spectra")
    assert len(server.queries) == 2


def test_separate_jobs_share_one_rate_limit(server, tmp_path):
    waits = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("time.time", lambda: 1000.0 + sum(waits))
        patch.setattr("time.sleep", waits.append)
        for _ in range(2):
            fetch(server, tmp_path, rate=50)
    np.testing.assert_allclose(np.diff(server.times), [1.2] * 3)


def test_an_empty_tile_is_valid_and_records_its_origin(server, tmp_path):
    assert len(fetch(server, tmp_path, tile=Tile(0, 2.5, 0, 2.5))) == 0
    record = describe_file(str(tmp_path / "tile.parquet"))
    facts = dict(file_tables([record])[1].rows)
    assert (facts["Release"], facts["Address"]) == ("DR17", server.url)
    assert "p.ra >= 0.0000000000 AND p.ra < 2.5" in facts["Query of the first tile"]


@pytest.mark.parametrize("sample", ["spectra", "galaxies"])
def test_galaxy_samples_arrive_ready_to_read(tmp_path, sample):
    table = next(simulate_galaxies(300, seed=0))
    with serving(galaxies=table) as server:
        fetch(server, tmp_path, sample, Tile(0, 360, -90, 90))
    galaxies, rows = galaxies_in(tmp_path / "tile.parquet"), table.to_pandas()
    rows = rows[(rows.petroMag_r > 0) & (rows.petroMag_r - rows.extinction_r <= 17.77)]
    if sample == "spectra":
        rows = rows[rows.objID % 10 != 0]
        np.testing.assert_array_equal(galaxies.redshift, rows.z)
    assert galaxies.id.to_pylist() == list(rows.objID)
    assert set(galaxies.errors) == {"petrosian", "model", "dereddened"}
    np.testing.assert_array_equal(
        [galaxies.petro_r50, galaxies.petro_r90], [rows.petroR50_r, rows.petroR90_r]
    )


@given(st.floats(0, 360, exclude_max=True), st.floats(-89.9, 89.9), st.floats(0.1, 20))
def test_tiles_cover_a_field_once_anywhere_on_the_sky(ra, dec, side):
    tiles = tiles_over([Cone(ra, dec, side / 2).box], "sources")
    west, east, south, north = np.array([[t.west, t.east, t.south, t.north] for t in tiles]).T
    rim = 0.499 * side * np.exp(1j * np.linspace(0.1, 6.2, 24))
    for x, y in zip(*Projection(ra, dec).to_sky(rim.real, rim.imag), strict=True):
        assert ((west <= x) & (x < east) & (south <= y) & (y < north)).sum() == 1


def test_too_large_a_field_is_refused():
    with pytest.raises(InputError, match="the limit is 3,000"):
        tiles_over([WHOLE_SKY], "sources")


@pytest.mark.parametrize(("name", "count"), [("pal5", 128), ("ngc5466", 49), ("photoz", 36)])
def test_the_shipped_configs_plan_their_tiles(tmp_path, monkeypatch, name, count):
    monkeypatch.chdir(tmp_path)
    config = parse_config(yaml.safe_load((ROOT / "config" / f"{name}-sdss.yaml").read_bytes()))
    assert [len(requests) for _, _, requests in missing_tiles(config)] == [count]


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
        server.switch_on_faults()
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
        server.switch_on_faults()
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
