import os
import shutil
from types import SimpleNamespace

import pytest
from filelock import FileLock

from tests.running import checksums, run_snakemake
from tests.workflow.tiny import RESULTS, TINY


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    """An undisturbed run of TINY on one core, shared by all workers. Tests must not change it."""
    shared = tmp_path_factory.getbasetemp()
    shared = shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared
    folder, terminal = shared / "base", shared / "base.txt"
    with FileLock(shared / "base.lock"):
        if not terminal.exists():
            terminal.write_text(run_snakemake(folder, TINY).stdout)
    results = folder / RESULTS
    return SimpleNamespace(
        folder=folder, results=results, terminal=terminal.read_text(), checksums=checksums(results)
    )


@pytest.fixture
def finished(base, tmp_path):
    """A folder with its own copy of the base run."""
    return shutil.copytree(base.folder, tmp_path / "run")
