"""A change reruns what depends on it, and nothing else."""

import os
import shutil

import pyarrow.parquet as pq
import pytest

from tests.running import ROOT, changed, checksums, rules_in, run_snakemake
from tests.workflow.tiny import GALAXIES_ONLY, RESULTS, TINY

MAPS = {"smooth_map", "plot_method", "plot_field"}
FIGURES = {"plot_method", "plot_field", "plot_redshifts"}
REDSHIFTS = {"train_redshifts", "write_redshifts", "plot_redshifts"}
KING = {"write_results", "plot_method"}
PREDICTION = {"describe_galaxies", "write_redshifts", "plot_redshifts"}


def due(folder, config, *arguments, **options):
    return rules_in(run_snakemake(folder, config, *arguments, "--dry-run", **options))


def test_a_second_run_does_nothing(finished, base):
    assert "Nothing to be done" in run_snakemake(finished, TINY, cores=2).stdout
    assert checksums(finished / RESULTS) == base.checksums


@pytest.mark.parametrize(
    ("changes", "rules"),
    [
        ({"tails.smoothing_arcmin": 9}, MAPS),
        ({"plots.font_size_pt": 9}, FIGURES),
        ({"tails.king.fit.allow_for_tails": False}, KING),
        ({"photoz.mixture.components": 2}, REDSHIFTS),
        ({"photoz.predict": {"simulate": "galaxies"}}, PREDICTION | {"simulate_galaxies"}),
        ({"seed": 0, "tails.paper.training.networks": 2, "photoz.paper.max_epochs": 2}, set()),
    ],
)
def test_a_setting_reruns_only_what_uses_it(finished, changes, rules):
    assert due(finished, changed(TINY, changes)) == rules


def test_a_new_method_keeps_the_trained_models(finished):
    methods = {"tails.methods": ["likelihood-ratio", "paper"]}
    methods |= {"photoz.methods": ["mixture", "paper"]}
    plan = run_snakemake(finished, changed(TINY, methods), "--dry-run")
    assert {"train_model", "train_redshifts"} <= rules_in(plan)
    assert not rules_in(plan) & {"partition_stars", "survey_field"}
    assert "method=paper" in plan.stdout
    assert "method=mixture" not in plan.stdout
    assert "method=likelihood-ratio" not in plan.stdout


def test_a_changed_module_reruns_the_rules_that_import_it(finished, tmp_path):
    library = shutil.copytree(ROOT / "src", tmp_path / "src")
    with (library / "skysieve" / "plots" / "photoz" / "metrics.py").open("a") as module:
        module.write("# changed\n")
    assert due(finished, TINY, env=os.environ | {"PYTHONPATH": str(library)}) == {"plot_redshifts"}


def test_a_file_replaced_by_an_older_one_is_read_again(finished):
    galaxies = pq.read_table(finished / RESULTS / "simulated" / "training.parquet")
    config = changed(TINY, {"photoz.predict": "new.parquet"})
    target = f"{RESULTS}/photoz/mixture/redshifts.parquet"
    for rows in (30, 20):
        pq.write_table(galaxies[:rows], finished / "new.parquet")
        os.utime(finished / "new.parquet", (rows, rows))
        assert rules_in(run_snakemake(finished, config, target, "--verbose")) == {"write_redshifts"}
        assert pq.read_metadata(finished / target).num_rows == rows
    assert not (finished / RESULTS / "report.html").exists()


def test_a_change_is_seen_after_snakemakes_records_are_deleted(finished):
    shutil.rmtree(finished / ".snakemake")
    assert due(finished, changed(TINY, {"tails.smoothing_arcmin": 9})) == MAPS


def test_a_dry_run_changes_nothing(finished):
    def state():
        return {file: file.stat().st_mtime_ns for file in (finished / "results").rglob("*")}

    before = state()
    assert "train_redshifts" in due(finished, changed(GALAXIES_ONLY, {"seed": 1}))
    assert state() == before


def test_a_deleted_figure_is_drawn_again(finished):
    (finished / RESULTS / "photoz" / "mixture" / "figures" / "pit.png").unlink()
    assert due(finished, TINY) == {"plot_redshifts"}


def test_a_dropped_analysis_stays_and_is_named(finished, base):
    terminal = run_snakemake(finished, GALAXIES_ONLY).stdout
    (note,) = (line for line in terminal.splitlines() if line.startswith("Not part of this run"))
    assert f"{RESULTS}/tails" in note
    assert "photoz" not in note
    left = checksums(finished / RESULTS)
    assert all(left[name] == sum_ for name, sum_ in base.checksums.items() if "tails/" in name)
    assert "core radius" not in (finished / RESULTS / "report.html").read_text()


def test_a_model_that_the_config_names_stays_in_place(finished):
    model = f"{RESULTS}/photoz/mixture/model.npz"
    config = changed(TINY, {"photoz": {"model": model, "predict": {"simulate": "galaxies"}}})
    run_snakemake(finished, config, f"{RESULTS}/photoz/mixture/metrics.json")
    assert (finished / model).exists()


def test_a_failed_rerun_ends_with_its_cause_and_leaves_no_report(finished, base):
    result = run_snakemake(finished, changed(TINY, {"tails.cluster.dec": 30}), check=False)
    last = result.stdout.splitlines()[-1]
    assert result.returncode
    assert last.startswith("skysieve: ")
    assert "cluster" in last
    assert result.stdout.count(last) == 1
    assert "Traceback" not in result.stdout
    assert "may hold results of an earlier one" in result.stdout
    assert not {"report.html", "findings.txt"} & set(checksums(finished / RESULTS))


def test_after_a_series_of_changes_the_outputs_are_a_clean_runs(finished, base):
    """The detour has other regions, another method and a study. It comes back on two cores."""
    detour = {"tails.regions": None, "tails.tiles": 1, "tails.smoothing_arcmin": 9}
    detour |= {"photoz.mixture.components": 2}
    targets = ("cross_validation", f"{RESULTS}/tails/likelihood-ratio/significance.fits")
    run_snakemake(finished, changed(TINY, detour), *targets)
    stars = finished / RESULTS / "tails" / "likelihood-ratio" / "stars.parquet"
    assert [file.name for file in stars.iterdir()] == ["tile-1.parquet"]

    terminal = run_snakemake(finished, TINY, cores=2).stdout
    found = checksums(finished / RESULTS)
    assert found.items() >= base.checksums.items()
    (note,) = (line for line in terminal.splitlines() if line.startswith("Not part of this run"))
    named = [name.strip(". ") for name in note.partition(": ")[2].split(", ")]
    assert f"{RESULTS}/tails/cross_validation.json" in named
    assert all(
        f"{RESULTS}/{name}".startswith(tuple(named)) for name in found.keys() - base.checksums
    )


def test_a_file_is_read_and_watched_though_its_name_looks_like_a_wildcard(finished):
    galaxies = pq.read_table(finished / RESULTS / "simulated" / "training.parquet")
    config = changed(TINY, {"photoz.predict": "new*.parquet"})
    target = f"{RESULTS}/photoz/mixture/redshifts.parquet"
    for name in ("new{1}.parquet", "new<u>.parquet"):
        pq.write_table(galaxies[:10], finished / name)
    run_snakemake(finished, config, target)
    assert pq.read_metadata(finished / target).num_rows == 20
    pq.write_table(galaxies[:5], finished / "new<u>.parquet")
    assert due(finished, config, target) == {"write_redshifts"}
