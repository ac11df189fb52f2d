"""A change reruns what depends on it, and nothing else. No result outlives its settings."""

import os
import shutil

import pyarrow.parquet as pq
import pytest

from tests.running import ROOT, changed, checksums, rules_in, run_snakemake
from tests.workflow.tiny import GALAXIES_ONLY, NAME, RESULTS, TINY

MAPS = {"smooth_map", "plot_map", "plot_overview"}
FIGURES = {"plot_map", "plot_overview", "plot_tails", "plot_king", "plot_survey", "plot_redshifts"}
REDSHIFTS = {"train_redshifts", "write_held_out_redshifts", "plot_redshifts"}
KING = {"fit_king", "plot_king", "summarise_method"}
PREDICTION = {"describe_galaxies", "predict_redshifts", "plot_redshifts"}
OUTDATED = f"results/.outdated/{NAME}"


def due(folder, config, *arguments, **options):
    return rules_in(run_snakemake(folder, config, "--dry-run", *arguments, **options))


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
    assert {"train_paper", "train_redshifts"} <= rules_in(plan)
    assert not rules_in(plan) & {"train_likelihood_ratio", "partition_stars", "draw_sample"}
    assert "wildcards: method=paper" in plan.stdout
    assert "method=mixture" not in plan.stdout
    assert "method=likelihood-ratio" not in plan.stdout


def test_a_changed_module_reruns_the_rules_that_import_it(finished, tmp_path):
    library = shutil.copytree(ROOT / "src", tmp_path / "src")
    with (library / "skysieve" / "plots" / "king.py").open("a") as module:
        module.write("# changed\n")
    assert due(finished, TINY, env=os.environ | {"PYTHONPATH": str(library)}) == {"plot_king"}


def test_a_file_replaced_by_an_older_one_is_read_again(finished):
    galaxies = pq.read_table(finished / RESULTS / "simulated" / "training.parquet")
    config = changed(TINY, {"photoz.predict": "new.parquet"})
    target = f"{RESULTS}/photoz/mixture/redshifts.parquet"
    for rows in (30, 20):
        pq.write_table(galaxies[:rows], finished / "new.parquet")
        os.utime(finished / "new.parquet", (rows, rows))
        assert rules_in(run_snakemake(finished, config, target)) == {"predict_redshifts"}
        assert pq.read_metadata(finished / target).num_rows == rows
    assert not (finished / RESULTS / "report.html").exists()


def test_a_change_is_seen_after_snakemakes_records_are_deleted(finished):
    shutil.rmtree(finished / ".snakemake")
    assert due(finished, changed(TINY, {"tails.smoothing_arcmin": 9})) == MAPS


def test_a_dry_run_moves_nothing(finished, base):
    due(finished, changed(GALAXIES_ONLY, {"seed": 1}))
    assert checksums(finished / RESULTS) == base.checksums


def test_a_dropped_analysis_is_set_aside_and_a_users_files_are_kept(finished, base):
    results = finished / RESULTS
    for name in ("tails/likelihood-ratio/notes.txt", "tails/figures/survey/mine.png"):
        (results / name).write_text("mine")
    assert OUTDATED in run_snakemake(finished, GALAXIES_ONLY).stdout
    left = {name for name in checksums(results) if "tails/" in name or "stars" in name}
    assert left == {"tails/likelihood-ratio/notes.txt"}
    aside = checksums(finished / OUTDATED)
    assert "tails/figures/survey/mine.png" in aside
    assert all(aside[name] == sum_ for name, sum_ in base.checksums.items() if "tails/" in name)
    assert "report.html" not in aside


def test_a_model_that_the_config_names_stays_in_place(finished):
    model = f"{RESULTS}/photoz/mixture/model.npz"
    config = changed(TINY, {"photoz": {"model": model, "predict": {"simulate": "galaxies"}}})
    run_snakemake(finished, config, f"{RESULTS}/photoz/mixture/metrics.json")
    assert (finished / model).exists()


def test_a_failed_rerun_ends_with_its_cause_and_leaves_no_old_result(finished, base):
    result = run_snakemake(finished, changed(TINY, {"tails.cluster.dec": 30}), check=False)
    last = result.stdout.splitlines()[-1]
    assert result.returncode
    assert last.startswith("skysieve: ")
    assert "cluster" in last
    assert result.stdout.count(last) == 1
    assert "Traceback" not in result.stdout
    left = checksums(finished / RESULTS)
    assert not [name for name in left if "likelihood-ratio" in name or "report" in name]
    assert left | checksums(finished / OUTDATED) == base.checksums


def test_after_a_series_of_changes_the_outputs_are_a_clean_runs(finished, base):
    """The detour has other regions, another method and a study. It comes back on two cores."""
    detour = {"tails.regions": None, "tails.tiles": 1, "tails.smoothing_arcmin": 9}
    detour |= {"tails.methods": ["matched-filter"], "photoz.mixture.components": 2}
    targets = ("cross_validation", f"{RESULTS}/tails/matched-filter/sums.npz", "plot_survey")
    run_snakemake(finished, changed(TINY, detour), *targets)
    assert (finished / RESULTS / "tails" / "cross_validation.json").exists()
    mine = finished / RESULTS / "tails" / "figures" / "survey" / "mine.png"
    mine.write_text("mine")
    run_snakemake(finished, TINY, cores=2)
    assert checksums(finished / RESULTS) == base.checksums
    assert (finished / OUTDATED / mine.relative_to(finished / RESULTS)).read_text() == "mine"
