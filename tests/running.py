"""Runs the workflow as a user would."""

import subprocess
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]


def run_snakemake(folder, config, *arguments, cores=1, check=True, root=ROOT):
    """Run `config` in `folder`. The result's stdout holds all that the terminal showed."""
    folder.mkdir(parents=True, exist_ok=True)
    config_file = folder / "config.yaml"
    config_file.write_text(yaml.safe_dump(config, sort_keys=False))
    command = [sys.executable, "-m", "snakemake", *arguments]
    command += ["--snakefile", root / "Snakefile", "--directory", folder]
    command += ["--configfile", config_file, "--cores", str(cores)]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert not check or result.returncode == 0, result.stdout[-6000:]
    return result
