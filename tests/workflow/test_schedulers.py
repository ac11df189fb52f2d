"""The cluster profiles give the results of a local run."""

import os
import re
from tempfile import TemporaryDirectory

import pytest
import yaml
from astropy.table import Table

from skysieve.storage import read_json
from tests.running import ROOT, changed, checksums, run_command, run_snakemake, snakemake_command
from tests.workflow.tiny import GALAXIES_ONLY, RESULTS, TINY


@pytest.fixture
def run_on_slurm():
    """SKYSIEVE_WITH_SLURM names a program that starts a Slurm, and runs a command beside it."""
    if "SKYSIEVE_WITH_SLURM" not in os.environ:
        pytest.skip("needs a test cluster: set SKYSIEVE_WITH_SLURM to `with-slurm STATE COMMAND`")

    def run(folder, config, *arguments, check=True):
        command = snakemake_command(
            folder, config, *arguments, "--workflow-profile", "slurm", cores=2
        )
        # Munge refuses a socket under pytest's folders, which other users cannot enter.
        with TemporaryDirectory() as state:
            slurm = ["timeout", "-k", "20", "900", os.environ["SKYSIEVE_WITH_SLURM"], state]
            return run_command([*slurm, *command], check, cwd=folder)

    return run


@pytest.mark.slow
def test_slurm_gives_the_results_of_a_local_run(run_on_slurm, base, tmp_path):
    result = run_on_slurm(tmp_path / "run", TINY)
    assert checksums(tmp_path / "run" / RESULTS) == base.checksums
    assert (base.results / "findings.txt").read_text() in result.stdout
    assert "Nothing to be done" in run_snakemake(tmp_path / "run", TINY, "--dry-run").stdout
    jobs = len([*base.results.glob("logs/**/*.log")])
    assert (
        0 < result.stdout.count("has been submitted with SLURM jobid") <= jobs - 5
    )  # Two groups save 2 and 3.


@pytest.mark.slow
def test_a_mistake_in_a_slurm_job_reaches_the_terminal(run_on_slurm, finished):
    config = changed(TINY, {"tails.cluster.dec": 30})
    result = run_on_slurm(finished, config, "--retries", "0", check=False)
    assert result.returncode
    assert len(re.findall(r"^skysieve: .*cluster", result.stdout, re.MULTILINE)) == 1
    assert "Traceback" not in result.stdout
    assert not (finished / RESULTS / "report.html").exists()


@pytest.mark.slow
def test_a_generic_cluster_retries_with_more_memory_and_ignores_later_edits(base, tmp_path):
    """A stand-in for qsub kills the first job, and edits the config while the others wait."""
    folder, qsub, requests = tmp_path / "run", tmp_path / "qsub", tmp_path / "requests"
    qsub.write_text(
        f"""#!/bin/bash
        script=${{!#}}
        if [ ! -e {requests} ]; then sed -i 's/-m snakemake/-c "exit(137)"/' "$script"; fi
        echo "$@" >> {requests}
        sed -i 's/max_epochs: 5/max_epochs: 6/' {folder}/config.yaml
        bash "$script" > /dev/null 2>&1
        echo $$
        """
    )
    qsub.chmod(0o755)
    env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    run_snakemake(folder, GALAXIES_ONLY, "--workflow-profile", "generic", cores=2, env=env)
    found = checksums(folder / RESULTS)
    del found["report.html"], found["findings.txt"]
    assert "photoz/mixture/redshifts.parquet" in found
    assert found.items() <= base.checksums.items()
    pattern = r"select=1:ncpus=[12]:mem=(\d+)mb -l walltime=(\d+) "
    first, second, *_ = (map(int, each) for each in re.findall(pattern, requests.read_text()))
    assert [2 * amount for amount in first] == list(second)


def test_the_cluster_profiles_repeat_the_default_one_that_they_replace():
    profiles = {
        file.parent.name: yaml.safe_load(file.read_bytes())
        for file in ROOT.glob("profiles/*/config.yaml")
    }
    assert profiles["default"].items() <= profiles["slurm"].items()
    assert profiles["default"].items() <= profiles["generic"].items()


def test_the_shipped_run_can_be_cut_into_groups(tmp_path):
    plan = run_snakemake(tmp_path, None, "--dry-run", "--workflow-profile", "slurm", cores=2)
    groups = set(re.findall(r"Group job (\w+)", plan.stdout))
    assert groups == {"measure", "report"}


@pytest.mark.slow
def test_many_clusters_spread_over_slurm_and_a_failure_stops_no_other(run_on_slurm, base, tmp_path):
    clusters = [{"name": "Pal 5", **TINY["tails"]["cluster"]}, "M92"]
    changes = {"tails.cluster": None, "tails.clusters": clusters, "tails.regions": None}
    result = run_on_slurm(tmp_path / "run", changed(TINY, changes | {"photoz": None}))
    table = Table.read(tmp_path / "run" / RESULTS / "clusters.ecsv")
    assert table["status"][0] == "ok"
    assert "no star within" in table["status"][1]
    assert (
        table["members"][0]
        == read_json(base.results / "tails/likelihood-ratio/summary.json")["members"]
    )
    # The survey, its reading, each cluster, the table and the front page.
    assert result.stdout.count("has been submitted with SLURM jobid") == 6
