"""Kills, a full disk, and runs that share a folder."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from tests.running import checksums, run_command, run_snakemake, snakemake_command
from tests.workflow.tiny import GALAXIES_ONLY, RESULTS, TINY

# Each of these exists while one stage is at work, or is writing.
STAGES = (
    "simulated/.partial.*/stars.parquet",
    "tails/.partial.*/regions/*",
    "logs/train_model/*.log",
    "tails/likelihood-ratio/regions/.partial.*/*",
    "tails/.partial.*/figures/overview/*.png",
)


def kill_at(stage, folder):
    command = snakemake_command(folder, TINY, cores=2)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, start_new_session=True, **quiet) as run:
        while not any((folder / RESULTS).glob(stage)):
            assert run.poll() is None, f"the run ended before {stage}"
            time.sleep(0.002)
        os.killpg(run.pid, signal.SIGKILL)


@pytest.mark.slow
def test_a_run_that_is_killed_at_each_stage_resumes_to_the_same_results(base, tmp_path):
    for stage in STAGES:
        kill_at(stage, tmp_path)
        assert checksums(tmp_path / RESULTS).items() < base.checksums.items(), stage
        run_snakemake(tmp_path, TINY, "--unlock")
    run_snakemake(tmp_path, TINY, cores=2)
    assert checksums(tmp_path / RESULTS) == base.checksums
    assert not list(tmp_path.rglob(".partial.*"))


@pytest.mark.slow
@pytest.mark.parametrize("share", [0.2, 0.85])
def test_a_full_disk_leaves_no_broken_file_and_the_run_resumes(base, tmp_path, share):
    private = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or run_command([*private, "true"], check=False).returncode:
        pytest.skip("needs a private mount namespace, for a small disk")
    sizes = {file.stat().st_ino: file.stat().st_size for file in base.results.rglob("*")}
    script = f"""
        mkdir results && mount -t tmpfs -o size={int(share * sum(sizes.values()))} tmpfs results &&
        ! "$@" && cp -a results saved
    """
    command = [*private, "sh", "-c", script, "sh", *snakemake_command(tmp_path, TINY, cores=2)]
    terminal = run_command(command, cwd=tmp_path).stdout
    assert "No space left on device" in terminal
    assert "Traceback" not in terminal
    (tmp_path / "saved").replace(tmp_path / "results")
    assert checksums(tmp_path / RESULTS).items() < base.checksums.items()
    run_snakemake(tmp_path, TINY, cores=2)
    assert checksums(tmp_path / RESULTS) == base.checksums


def test_two_named_runs_share_a_folder_at_the_same_time(finished, base):
    def start(name, seed):
        overrides = ("--config", f"name={name}", f"seed={seed}")
        target = f"results/{name}/photoz/mixture/redshifts.parquet"
        return [*command, "--quiet", "all", *overrides, "--", target]

    command = snakemake_command(finished, GALAXIES_ONLY)
    with subprocess.Popen(start("same", 0)) as same, subprocess.Popen(start("other", 1)) as other:
        assert (same.wait(), other.wait()) == (0, 0)
    same, other = (checksums(finished / "results" / name) for name in ("same", "other"))
    assert same.items() < base.checksums.items()
    assert same.keys() == other.keys()
    assert same.items().isdisjoint(other.items())
    assert checksums(finished / RESULTS) == base.checksums


def test_a_job_keeps_its_libraries_to_the_threads_of_its_rule(tmp_path):
    script = """
from types import SimpleNamespace as Names
import numpy, pyarrow
from threadpoolctl import threadpool_info
from skysieve.workflow.job import run_job
params = {"uses": {"settings": {}, "files": [], "values": {}}}
snakemake = Names(
    rule="x", log=["x.log"], threads=3, input=[], output=["x"], wildcards={},
    params=type("Params", (dict,), params)(),
)
with run_job(globals()) as job:
    (job.folder / "x").touch()
    import scipy.linalg
    print({pool["num_threads"] for pool in threadpool_info()}, pyarrow.cpu_count())
"""
    env = os.environ | {"OMP_NUM_THREADS": "8", "OPENBLAS_NUM_THREADS": "8"}
    assert run_command([sys.executable, "-c", script], cwd=tmp_path, env=env).stdout == "{1} 3\n"
