"""Many clusters in one run."""

import re
import shutil
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest
from astropy.table import Table

from skysieve.report.clusters import clusters_chapter
from skysieve.storage import read_json
from skysieve.tails.clusters.table import cluster_table
from tests.running import changed, checksums, run_snakemake
from tests.workflow.tiny import RESULTS, TINY

PAL5 = {"name": "Pal 5", **TINY["tails"]["cluster"]}
EMPTY_SKY = {"name": "empty", "ra": 229.8, "dec": -0.9}
MANY = changed(
    TINY,
    {
        "photoz": None,
        "tails.catalog": "fields/{cluster}.parquet",
        "tails.cluster": None,
        "tails.clusters": [PAL5, EMPTY_SKY, "M92"],
        "tails.regions": None,
    },
)
RESULT = "tails/likelihood-ratio"


@pytest.fixture(scope="module")
def many(base, tmp_path_factory):
    """Pal 5, a position with no cluster, and a cluster with no file."""
    folder = tmp_path_factory.mktemp("many")
    (folder / "fields").mkdir()
    for name in ("Pal 5", "empty", "again"):
        shutil.copy(
            base.results / "simulated" / "stars.parquet", folder / "fields" / f"{name}.parquet"
        )
    terminal = run_snakemake(folder, MANY, cores=2).stdout
    return SimpleNamespace(folder=folder, results=folder / RESULTS, terminal=terminal)


def numbers(folder):
    summary = read_json(folder / RESULT / "summary.json")
    return summary["king"], [tail["stars"] for tail in summary["tails"]], summary["members"]


def test_each_cluster_has_the_results_of_a_run_of_its_own(many, base):
    own = many.results / "clusters" / "Pal 5"
    king, tails, members = numbers(base.results)
    assert numbers(own) == (pytest.approx(king), pytest.approx(tails), members)
    shown = {
        name for name in base.checksums if re.match(r"tails/.*(png|pdf|ecsv|fits|json)$", name)
    }
    assert shown <= set(checksums(own))
    assert "<title>Pal 5" in (own / "report.html").read_text()


def test_the_table_has_a_row_for_each_and_a_reason_for_each_failure(many):
    measured, empty, absent = table = Table.read(many.results / "clusters.ecsv")
    king, _, members = numbers(many.results / "clusters" / "Pal 5")
    assert list(table["cluster"]) == ["Pal 5", "empty", "M92"]
    assert (measured["status"], measured["members"]) == ("ok", members)
    assert measured["core_radius_arcmin"] == king["core_radius_arcmin"]
    assert "No cluster stands out" in empty["status"]
    assert "no file matches fields/M92.parquet" in absent["status"]
    assert list(table["members"].mask) == [False, True, True]
    assert table["pmra"].mask.all()
    assert set(checksums(many.results / "clusters" / "empty")) == {"findings.txt"}


def test_the_front_page_links_the_reports(many):
    page = (many.results / "report.html").read_text()
    assert re.findall(r'href="(clusters[^"]*)"', page) == ["clusters/Pal%205/report.html"]
    assert "No cluster stands out" in page
    assert "1 of 3 clusters were measured" in many.terminal


def test_adding_a_cluster_reruns_no_other(many):
    assert "Nothing to be done" in run_snakemake(many.folder, MANY, "--dry-run").stdout
    more = [PAL5 | {"name": "again"}, *MANY["tails"]["clusters"]]
    plan = run_snakemake(many.folder, changed(MANY, {"tails.clusters": more}), "--dry-run").stdout
    assert set(re.findall(r"target=tiny/clusters/(.*)", plan)) == {"again"}


def test_a_shared_catalogue_is_read_once_and_regions_are_scored_apart(base, tmp_path):
    config = changed(TINY, {"photoz": None, "tails.cluster": None})
    config = changed(config, {"tails.clusters": [PAL5, EMPTY_SKY, "M13"]})
    terminal = run_snakemake(tmp_path, config, cores=2).stdout
    assert terminal.count("Columns: ") == 1
    results = tmp_path / RESULTS
    own = results / "clusters" / "Pal 5"
    assert numbers(own) == numbers(base.results)
    assert len(list((own / RESULT / "stars.parquet").iterdir())) == 2
    table = Table.read(results / "clusters.ecsv")
    assert table.meta["simulated"]
    assert table["status"][0] == "ok"
    assert "No cluster stands out" in table["status"][1]
    assert "no star within 8 deg" in table["status"][2]
    assert set(checksums(results / "clusters" / "M13")) == {"findings.txt"}

    more = changed(config, {"tails.clusters": [*config["tails"]["clusters"], "M5"]})
    plan = run_snakemake(tmp_path, more, "--dry-run").stdout
    assert set(re.findall(r"target=tiny/clusters/([^,\n]*)", plan)) == {"M5"}
    assert f"output: {RESULTS}/tails" not in plan

    narrow = changed(config, {"tails.radius_deg": 0.5})
    run_snakemake(tmp_path, narrow, f"{RESULTS}/clusters/Pal 5/tails/catalog.json")
    stars = pq.read_table(own / "tails" / "regions", columns=["ra", "dec"]).to_pandas()
    everything = pq.read_table(results / "tails" / "regions", columns=["ra", "dec"]).to_pandas()
    near = ((everything - [PAL5["ra"], PAL5["dec"]]) ** 2).sum(axis=1) < 0.5**2
    assert len(stars) == read_json(own / "tails" / "catalog.json")["stars"]
    assert len(stars) == pytest.approx(near.sum(), abs=2)


def test_a_radius_with_only_a_limit_is_masked_and_shown_as_one(tmp_path):
    king = {"core_radius_arcmin": 1.38, "tidal_radius_arcmin_lower_limit": 9.08}
    table = cluster_table([("NGC 5466", {"members": 5032, "king": king})])
    assert table["tidal_radius_arcmin"].mask.all()
    table.write(tmp_path / "clusters.ecsv")
    (cells,) = clusters_chapter(tmp_path / "clusters.ecsv")[0].tables[0].rows
    assert {"1.38", "> 9.08"} <= set(cells[1:])
