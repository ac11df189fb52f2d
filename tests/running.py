"""Runs the workflow as a user would."""

import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]


def run_command(command, check=True, **options):
    """The result's stdout holds all that the terminal showed."""
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    assert not check or result.returncode == 0, result.stdout[-3000:]
    return result


def snakemake_command(folder, config, *arguments, cores=1, root=ROOT):
    """Write `config` in `folder`, and return the command. None means the shipped config."""
    folder.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-m", "snakemake", *arguments]
    command += ["--snakefile", root / "Snakefile", "--directory", folder]
    if config is not None:
        (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        command += ["--configfile", folder / "config.yaml"]
    return [*command, "--cores", str(cores)]


def run_snakemake(folder, config, *arguments, cores=1, check=True, root=ROOT, env=None):
    command = snakemake_command(folder, config, *arguments, cores=cores, root=root)
    return run_command(command, check, env=env)


def rules_in(result):
    """Name the rules that a run, or a dry run, has jobs of. The last two are left out."""
    names = set(re.findall(r"^\s*(?:local)?rule (\w+):$", result.stdout, re.MULTILINE))
    return names - {"build_report", "all"}


def changed(config, changes):
    """Return a copy of `config` with new values at dotted keys."""
    copy = json.loads(json.dumps(config))  # Unlike deepcopy, this parts sections that are shared.
    for dotted, value in changes.items():
        *parents, key = dotted.split(".")
        section = copy
        for parent in parents:
            section = section.setdefault(parent, {})
        section[key] = value
    return copy


def checksums(results):
    """Map every file that a user would see under `results`, but the logs, to its checksum."""
    files = {file.relative_to(results): file for file in results.rglob("*") if file.is_file()}
    return {
        str(name): hashlib.sha256(file.read_bytes()).hexdigest()
        for name, file in files.items()
        if name.parts[0] != "logs" and not any(part.startswith(".") for part in name.parts)
    }
