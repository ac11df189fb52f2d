"""The manual's examples run, and its links and rule graph are current."""

import os
import re
import shlex
import sys
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet as pq
import pytest
import yaml
from astropy.table import Table

from skysieve.config.run import parse_config
from tests.running import ROOT, changed, run_command, run_snakemake
from tests.workflow.tiny import TINY

PAGES = [ROOT / "README.md", ROOT / "config" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    lines = (line.removeprefix(".venv/bin/").partition(" | ")[0] for line in lines)
    wanted = ("snakemake ", "skysieve inspect ")
    return [shlex.split(line, comments=True) for line in lines if line.startswith(wanted)]


def pages_with(find):
    pages = [page for page in PAGES if find(page)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@pages_with(lambda page: blocks(page, "yaml"))
def test_config_examples_are_valid(page):
    """An example that is only a part of a config is laid over a whole one."""
    for example in map(yaml.safe_load, blocks(page, "yaml")):
        if "name" not in example:
            example = TINY | {
                key: TINY.get(key, {}) | value if isinstance(value, dict) else value
                for key, value in example.items()
            }
        assert parse_config(example).name == example["name"]


def test_links_lead_somewhere():
    broken = [
        (page.name, target)
        for page in PAGES
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
        if not (page.parent / target).exists()
    ]
    assert broken == []


def test_the_rule_graph_is_the_shipped_runs(tmp_path):
    graph = run_snakemake(tmp_path, None, "--rulegraph").stdout
    figure = (ROOT / "docs" / "figures" / "rule-graph.svg").read_text()
    advice = "Draw it again, with the command in docs/architecture.md."
    assert set(re.findall(r'label = "(\w+)"', graph)) == set(
        re.findall(r">(\w+)</text>", figure)
    ), advice


@pytest.fixture(scope="module")
def users_folder(base, tmp_path_factory):
    """The files that the manual speaks of, and the results of its two smallest configs."""
    folder, simulated = tmp_path_factory.mktemp("manual"), base.results / "simulated"
    galaxies = pq.read_table(simulated / "training.parquet")
    pyarrow.csv.write_csv(pq.read_table(simulated / "stars.parquet"), folder / "stars.csv")
    pyarrow.csv.write_csv(galaxies, folder / "with-redshifts.csv")
    Table.from_pandas(galaxies[:100].to_pandas()).write(folder / "new-galaxies.fits")
    tails, photoz = map(yaml.safe_load, blocks(ROOT / "config" / "README.md", "yaml"))
    for config in (tails, photoz):
        assert "Report: " in run_snakemake(folder, config, cores=2).stdout
    both = changed(photoz | tails, {"tails.methods": ["likelihood-ratio", "paper"]})
    (folder / "my.yaml").write_text(yaml.safe_dump(tails))
    (folder / "both.yaml").write_text(yaml.safe_dump(both))
    (folder / "config").symlink_to(ROOT / "config")
    return folder


@pytest.mark.slow
@pages_with(lambda page: blocks(page, "python"))
def test_python_examples_run(page, users_folder):
    run_command([sys.executable, "-c", "\n".join(blocks(page, "python"))], cwd=users_folder)


@pytest.mark.slow
@pages_with(commands)
def test_commands_are_accepted(page, users_folder):
    """Snakemake's are dry runs, since some would download or take an hour."""
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for program, *arguments in commands(page):
        if program == "snakemake":
            if "--report" not in arguments:
                arguments = [re.sub(r"^[\w-]+\.yaml$", "both.yaml", each) for each in arguments]
                arguments += ["--dry-run"]
            arguments += ["--snakefile", ROOT / "Snakefile"]
        run_command([program, *arguments], cwd=users_folder, env=env)
