"""Finding users' files, and recording which ones were read."""

import glob
import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from skysieve.catalog.formats.hats import is_hats_folder, partition_files
from skysieve.errors import InputError
from skysieve.sky.regions import Box, Cone

PROVENANCE_KEY = b"skysieve.download"


def expand_paths(patterns: Iterable[str], key: str) -> list[str]:
    """Return the files that names and globs stand for, each once. `key` names the setting."""
    found: dict[Path, str] = {}
    for pattern in patterns:
        name = Path(pattern).expanduser()
        matches = [str(name)] if name.exists() else sorted(glob.glob(str(name), recursive=True))  # noqa: PTH207
        if name.is_dir():
            raise InputError(f"{key}: {pattern} is a folder. Name its files, as in {name}/*.csv.")
        files = [match for match in matches if Path(match).is_file()]
        if not files:
            where = "" if name.is_absolute() else f" Relative paths start from {Path.cwd()}."
            raise InputError(f"{key}: no file matches {pattern}.{where}")
        for file in files:
            found.setdefault(Path(file).resolve(), file)
    return list(found.values())


def catalog_files(patterns: Iterable[str], key: str, field: Sequence[Box | Cone] = ()) -> list[str]:
    """Return a catalogue's files. Of a HATS folder, those that touch `field`, if it is given."""
    found: dict[Path, str] = {}
    for pattern in patterns:
        if is_hats(pattern):
            files = partition_files(Path(pattern).expanduser(), key, field)
        else:
            files = expand_paths([pattern], key)
        for file in files:
            found.setdefault(Path(file).resolve(), file)
    return list(found.values())


def is_hats(pattern: str) -> bool:
    return is_hats_folder(Path(pattern).expanduser())


def describe_file(path: str) -> dict[str, Any]:
    """Return a file's path, size and SHA-256, and where it came from if it is a download."""
    with Path(path).open("rb") as file:
        is_parquet = file.read(4) == b"PAR1"
        file.seek(0)
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    record = {"path": path, "size": Path(path).stat().st_size, "checksum": f"sha256:{checksum}"}
    if is_parquet:
        import pyarrow.parquet as pq

        if stored := (pq.read_schema(path).metadata or {}).get(PROVENANCE_KEY):
            record["download"] = json.loads(stored)
    return record
