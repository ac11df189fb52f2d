import numpy as np
import pytest

from tests.catalog.samples import save, sources
from tests.running import run_snakemake


@pytest.mark.parametrize(
    ("change", "catalog", "cause", "before_any_job"),
    [
        ({}, "absent.csv", "tails.catalog: no file matches absent.csv", True),
        ({"dec": [91] * 12}, "catalog.csv", "beyond ±90 deg", True),
        ({"ra": np.linspace(15.2, 15.3, 12)}, "catalog.csv", "seems to be in hours", False),
    ],
)
def test_a_mistake_reaches_the_terminal(tmp_path, change, catalog, cause, before_any_job):
    save(tmp_path, sources() | change)
    config = {"name": "x", "tails": {"catalog": catalog, "cluster": {"ra": 229, "dec": 0}}}
    result = run_snakemake(tmp_path, config, "results/x/tails/catalog.json", check=False)
    assert result.returncode
    assert cause in result.stdout
    assert "Traceback" not in result.stdout
    assert ("Job stats" not in result.stdout) == before_any_job
    assert not list(tmp_path.glob("results/**/*.parquet"))
