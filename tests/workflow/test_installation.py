"""Installing the package, starting a project, and the conda environment."""

import os
import re
import shutil
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
import yaml

from skysieve.cli import main
from skysieve.storage import read_json
from tests.running import ROOT, rules_in, run_command, run_snakemake
from tests.workflow.tiny import RESULTS, TINY

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
SNAKEMAKE = [sys.executable, "-m", "snakemake"]


def test_the_conda_environment_has_the_packages_dependencies():
    environment = yaml.safe_load((ROOT / "envs" / "skysieve.yaml").read_bytes())
    wanted = {each for each in PROJECT["dependencies"] if not each.startswith("snakemake")}
    # conda-forge's "-base" packages leave out graphical toolkits and optional extras.
    *packages, by_pip = environment["dependencies"]
    listed = {each.replace("-base>", ">") for each in packages + by_pip["pip"]}
    assert listed == wanted | {"pip", f"python{PROJECT['requires-python']}"}
    assert environment["channels"] == ["conda-forge"]


def test_every_imported_package_is_a_declared_dependency():
    declared = {re.match(r"[\w-]+", each)[0] for each in PROJECT["dependencies"]}
    code = "\n".join(
        file.read_text() for folder in ("src", "workflow") for file in (ROOT / folder).rglob("*.py")
    )
    imports = re.findall(r"^\s*(?:from (\w+)[\w.]* import |import (\w+))", code, re.MULTILINE)
    providers = packages_distributions()
    for module in {"".join(names) for names in imports} - {"skysieve", *sys.stdlib_module_names}:
        assert {name.lower().replace("_", "-") for name in providers[module]} & declared, module


def test_the_citation_has_the_packages_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_bytes())["version"] == PROJECT["version"]


def test_init_starts_a_folder_that_uses_its_own_config_and_overwrites_nothing(tmp_path, capsys):
    folder = tmp_path / "my project"
    assert main(["init", str(folder)]) == 0
    config = folder / "config" / "config.yaml"
    # Every commented key must be a real one.
    edited = re.sub(r"# (\w+: [{\d])", r"\1", config.read_text().replace("first-run", "mine"))
    config.write_text(edited)
    plan = run_command([*SNAKEMAKE, "-n", "--workflow-profile", "slurm"], cwd=folder)
    assert "results/mine/report.html" in plan.stdout
    assert "measure_paper" not in rules_in(plan)
    assert main(["init", str(folder)]) == 1
    assert "Nothing was written" in capsys.readouterr().err
    assert config.read_text() == edited


def test_the_workflow_can_be_deployed_as_a_module_as_the_catalog_does(tmp_path):
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(TINY))
    (tmp_path / "Snakefile").write_text(
        f'configfile: "config.yaml"\nmodule skysieve:\n    snakefile: "{ROOT}/workflow/Snakefile"\n'
        "    config: config\nuse rule * from skysieve\n"
    )
    plan = run_command([*SNAKEMAKE, "-n"], cwd=tmp_path)
    assert f"{RESULTS}/report.html" in plan.stdout
    assert "measure_paper" not in rules_in(plan)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_clean_install_gives_the_report(tmp_path, source):
    """Both install what is committed. The wheel's run is the whole survey, as `init` writes it."""
    url, tools = f"git+{ROOT.as_uri()}", tmp_path / "venv" / "bin"
    env = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    env |= {"PATH": f"{tools}:{os.defpath}"}

    def run(*command, cwd=tmp_path):
        return run_command(command, cwd=cwd, env=env)

    run(sys.executable, "-m", "venv", "venv")
    if source == "wheel":
        run("pip", "wheel", "--no-deps", url)
    run("pip", "install", next(tmp_path.glob("*.whl"), url))
    run("skysieve", "init", "project")
    small = ["--config", "tails={catalog: {ra: [226, 232], dec: [-3, 3]}}", "photoz=null"]
    result = run("snakemake", "--cores", "2", *small * (source == "git"), cwd=tmp_path / "project")
    results = tmp_path / "project" / "results" / "first-run"
    assert result.stdout.endswith(f"Report: {results / 'report.html'}\n")
    assert len(read_json(results / "tails/likelihood-ratio/summary.json")["tails"]) == 2
    shutil.rmtree(tmp_path / "venv")


@pytest.mark.slow
def test_conda_gives_the_results_of_a_local_run(base, tmp_path):
    if not shutil.which("conda"):
        pytest.skip("needs conda")
    run_snakemake(tmp_path, TINY, "--sdm", "conda", cores=2)
    # Other builds of the libraries round differently, which steers training a little.
    for name, pick in {
        "tails/likelihood-ratio/summary.json": lambda found: found["king"]["core_radius_arcmin"],
        "photoz/mixture/metrics.json": lambda found: found["rms"],
    }.items():
        ours, local = (pick(read_json(each / name)) for each in (tmp_path / RESULTS, base.results))
        assert ours == pytest.approx(local, rel=0.03)
    # Snakemake lends jobs its own packages, so only a direct import shows that none is missing.
    (python,) = tmp_path.glob(".snakemake/conda/*/bin/python")
    modules = [
        ".".join(file.relative_to(ROOT / "src").with_suffix("").parts)
        for file in (ROOT / "src").rglob("[a-z]*.py")
    ]
    env = {"PYTHONPATH": str(ROOT / "src"), "HOME": str(tmp_path)}
    run_command([python, "-B", "-s", "-c", f"import {', '.join(modules)}"], env=env)
    shutil.rmtree(tmp_path / ".snakemake" / "conda")
