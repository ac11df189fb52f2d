"""A hash of the code that a rule runs. Snakemake itself sees only the script."""

import hashlib
import re
from functools import cache
from pathlib import Path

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
    # A module's template has its name.
    return frozenset(each for each in (*files, file.with_suffix(".html")) if each.is_file())


def imported_files(*roots: Path) -> set[Path]:
    """Return the roots and every skysieve module that they import, directly or not."""
    found: set[Path] = set()
    pending = set(roots)
    while pending:
        found |= pending
        pending = {file for source in pending for file in _imports(source)} - found
    return found


@cache
def code_digest(*roots: Path) -> str:
    digests = sorted(hashlib.sha256(file.read_bytes()).digest() for file in imported_files(*roots))
    return hashlib.sha256(b"".join(digests)).hexdigest()
