"""What a rule's result depends on, as plain values that Snakemake can compare between runs."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache, reduce
from operator import getitem
from pathlib import Path
from typing import Any

from skysieve.errors import InputError

PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^\s*from (skysieve[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def module_file(module: str) -> Path:
    path = PACKAGE.parent.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _imports(file: Path) -> frozenset[Path]:
    modules = []
    for module, names in _IMPORT.findall(file.read_text(encoding="utf-8")):
        modules += [module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))]
    # The config model acts only through the values that each rule declares.
    files = (module_file(name) for name in modules if not name.startswith("skysieve.config"))
    return frozenset(file for file in files if file.is_file())


def source_files(*roots: Path) -> set[Path]:
    """Return the roots and every skysieve module that they import, directly or not."""
    found: set[Path] = set()
    pending = set(roots)
    while pending:
        found |= pending
        pending = {file for source in pending for file in _imports(source)} - found
    return found


def code_digest(*roots: Path) -> str:
    """Hash the code that a script runs. Snakemake itself sees only the script."""
    digests = sorted(hashlib.sha256(file.read_bytes()).digest() for file in source_files(*roots))
    return hashlib.sha256(b"".join(digests)).hexdigest()


def pick_settings(config: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """Return the values at dotted keys such as `tails.cluster`."""
    return {key: reduce(getitem, key.split("."), config) for key in keys}


def file_stamps(paths: Iterable[str]) -> dict[str, list[int]]:
    """Size and time of users' files. Snakemake misses a file replaced by an older one."""
    try:
        stats = {path: Path(path).stat() for path in paths}
    except OSError as error:
        raise InputError(f"Cannot open {error.filename}: {error.strerror}.") from None
    return {path: [stat.st_size, stat.st_mtime_ns] for path, stat in stats.items()}
