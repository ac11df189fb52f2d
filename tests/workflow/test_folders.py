"""Results folders that are copied, renamed or restored, and the files that users keep in them."""

import os
import shutil

import pyarrow.parquet as pq
import pytest

from skysieve.storage import read_json
from tests.running import changed, checksums, rules_in, run_snakemake
from tests.workflow.tiny import GALAXIES_ONLY, RESULTS, TINY

METRICS = "photoz/mixture/metrics.json"
OTHER_SEED = changed(GALAXIES_ONLY, {"seed": 1})


@pytest.mark.parametrize("modified", [1e9, None], ids=["older", "newer"])
def test_a_copy_is_not_taken_for_the_result_of_another_file(finished, modified):
    galaxies = pq.read_table(finished / RESULTS / "simulated" / "training.parquet")
    for name, rows in (("first", 900), ("second", 700)):
        pq.write_table(galaxies[:rows], finished / f"{name}.parquet")
    first = changed(GALAXIES_ONLY, {"name": "g", "photoz.training": "first.parquet"})
    run_snakemake(finished, first, f"results/g/{METRICS}")
    shutil.copytree(finished / "results" / "g", finished / "results" / "g2")
    os.utime(finished / "second.parquet", modified and (modified, modified))

    second = changed(first, {"name": "g2", "photoz.training": "second.parquet"})
    run_snakemake(finished, second, f"results/g2/{METRICS}")
    sizes = [
        read_json(finished / "results" / name / METRICS)["sample_size"] for name in ("g", "g2")
    ]
    assert sizes[1] <= 700 < sizes[0]


def test_a_renamed_folder_needs_only_its_report_again(finished, base):
    (finished / RESULTS).rename(finished / "results" / "moved")
    result = run_snakemake(finished, changed(TINY, {"name": "moved"}), "--verbose")
    assert rules_in(result) == set()
    assert "<title>moved" in (finished / "results" / "moved" / "report.html").read_text()
    after = checksums(finished / "results" / "moved")
    assert {name for name in after if after[name] != base.checksums[name]} == {"report.html"}


@pytest.mark.parametrize("restored", ["folder", "over the folder", "subfolder", "file"])
def test_a_restored_backup_is_not_taken_for_the_newer_result(finished, base, restored):
    results = finished / RESULTS
    run_snakemake(finished, OTHER_SEED, f"{RESULTS}/{METRICS}")
    newer = (results / METRICS).read_bytes()
    assert newer != (base.results / METRICS).read_bytes()
    if restored == "file":
        shutil.copy2(base.results / METRICS, results / METRICS)
    else:
        part = "photoz" if restored == "subfolder" else ""
        if restored != "over the folder":
            shutil.rmtree(results / part)
        shutil.copytree(base.results / part, results / part, dirs_exist_ok=True)

    run_snakemake(finished, OTHER_SEED, f"{RESULTS}/{METRICS}")
    assert (results / METRICS).read_bytes() == newer
    assert not (results / "report.html").exists()


def test_touching_does_not_make_old_results_current(finished):
    result = run_snakemake(finished, changed(TINY, {"seed": 1}), "--touch")
    assert "rms redshift error" not in result.stdout
    assert not (finished / RESULTS / "report.html").exists()
    due = rules_in(run_snakemake(finished, changed(TINY, {"seed": 1}), "--dry-run"))
    assert {"train_model", "train_redshifts"} <= due


def test_a_users_files_are_never_moved_overwritten_or_deleted(finished):
    results = finished / RESULTS
    folders = [results, *(path for path in results.rglob("*") if path.is_dir())]
    assert results / "tails" / "likelihood-ratio" / "stars.parquet" in folders
    mine = [folder / name for folder in folders for name in ("mine.png", "mine.error")]
    for number, (changes, arguments) in enumerate(
        [
            ({"plots.font_size_pt": 9, "tails.tracing.particles": 1001}, ()),
            ({"plots.font_size_pt": 10, "tails": None}, ()),
            ({}, ("--delete-all-output",)),
        ]
    ):
        for file in mine:
            file.write_text(f"version {number}")
        run_snakemake(finished, changed(TINY, changes), *arguments, cores=2)
        assert {file.read_text() for file in mine} == {f"version {number}"}
    assert not (results / "tails" / "likelihood-ratio" / "members.ecsv").exists()
    assert [path.name for path in results.parent.iterdir()] == [results.name]


def test_a_part_from_another_run_cannot_repeat_the_stars_unseen(finished):
    own = f"{RESULTS}/tails/likelihood-ratio"
    stray = finished / own / "stars.parquet" / "tile-1.parquet"
    shutil.copy(stray.with_name("west.parquet"), stray)
    config = changed(TINY, {"tails.tracing.particles": 1001})
    result = run_snakemake(finished, config, f"{own}/tracing.npz", check=False)
    assert result.returncode
    assert "stars.parquet holds tile-1.parquet, which this run" in result.stdout.splitlines()[-1]
    stray.unlink()
    run_snakemake(finished, config, f"{own}/tracing.npz")
    assert {file.stem for file in stray.parent.iterdir()} == {"west", "east"}


def test_a_cluster_that_goes_from_two_tiles_to_one_job_has_each_star_once(base, tmp_path):
    cluster = {"name": "pal5", **TINY["tails"]["cluster"]}
    tails = {"catalog": str(base.results / "simulated" / "stars.parquet"), "clusters": [cluster]}
    tails |= {"methods": ["matched-filter"], "radius_deg": 0.6, "tracing": {"particles": 1000}}
    own = f"{RESULTS}/clusters/pal5/tails/matched-filter"
    rows = []
    for tiles in (2, 1):
        config = {"name": TINY["name"], "tails": tails | {"tiles": tiles}}
        run_snakemake(tmp_path, config, f"{own}/tracing.npz")
        rows.append(len(pq.read_table(tmp_path / own / "stars.parquet")))
    assert rows[0] == rows[1] > 0
