"""Results on disk: strict JSON, and versioned bundles of plain arrays. Nothing is pickled."""

import dataclasses
import json
import math
import zipfile
from collections.abc import Mapping
from pathlib import Path
from types import UnionType
from typing import Any, Self, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from skysieve.errors import InputError

T = TypeVar("T")
PathLike = str | Path
_ARRAY = "<array>"


def plain(value: Any) -> Any:
    """Return `value` as JSON types. NaN and infinity, which JSON lacks, become None."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return plain(dataclasses.asdict(value))
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def write_json(path: PathLike, value: Any) -> None:
    Path(path).write_text(json.dumps(plain(value), indent=2) + "\n", encoding="utf-8")


def read_json(path: PathLike) -> Any:
    return json.loads(Path(path).read_bytes())


@dataclasses.dataclass(frozen=True)
class BundleFormat:
    """One kind of .npz file: named arrays, and a JSON header that holds its kind and version."""

    kind: str
    version: int

    def write(
        self, path: PathLike, arrays: Mapping[str, Any], details: Mapping[str, Any] | None = None
    ) -> None:
        header = {"kind": self.kind, "version": self.version, "details": plain(details or {})}
        with Path(path).open("wb") as file:
            np.savez(file, header=np.array(json.dumps(header)), **arrays)

    def read(self, path: PathLike) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
        """Return the arrays and the details that `write` was given."""
        try:
            with Path(path).open("rb") as file:
                arrays = dict(np.lib.npyio.NpzFile(file))
            header = json.loads(str(arrays.pop("header")))
        except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is not a skysieve {self.kind} file: {error}") from None
        if header["kind"] != self.kind:
            raise InputError(f"{path} holds a {header['kind']}, but a {self.kind} is needed.")
        if header["version"] > self.version:
            raise InputError(
                f"{path} has format version {header['version']}, and this skysieve reads up to "
                f"{self.version}. Upgrade skysieve."
            )
        return arrays, header["details"]

    def save(self, path: PathLike, record: Any, **details: Any) -> None:
        """Write a dataclass, nested ones included. The layout follows its field names."""
        arrays: dict[str, Any] = {}
        self.write(path, arrays, {"record": _pack(record, arrays), **details})

    def load(self, path: PathLike, kind: type[T]) -> T:
        arrays, details = self.read(path)
        try:
            record: T = _unpack(kind, details["record"], arrays)
        except (KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged, at {error}. Make it again.") from None
        return record


class Record:
    """A dataclass that only passes between jobs. What users keep names its own BundleFormat."""

    def save(self, path: PathLike) -> None:
        BundleFormat(type(self).__name__, 1).save(path, self)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        return BundleFormat(cls.__name__, 1).load(path, cls)


def _pack(value: Any, arrays: dict[str, Any]) -> Any:
    """Return `value` for JSON, with each array moved to `arrays`. So is a NaN or an infinity."""
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {key: _pack(item, arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_pack(item, arrays) for item in value]
    if isinstance(value, np.ndarray) or (value is not None and plain(value) is None):
        name = str(len(arrays))
        arrays[name] = value
        return {_ARRAY: name}
    return value


def _unpack(kind: Any, value: Any, arrays: Mapping[str, Any]) -> Any:
    if isinstance(value, list):
        return tuple(_unpack(get_args(kind)[0], item, arrays) for item in value)
    if not isinstance(value, dict):
        return value
    if _ARRAY in value:
        return arrays[value[_ARRAY]][()]
    kind = get_args(kind)[0] if get_origin(kind) is UnionType else kind
    if get_origin(kind) is dict:
        return {key: _unpack(get_args(kind)[1], item, arrays) for key, item in value.items()}
    kinds = get_type_hints(kind)
    return kind(**{name: _unpack(kinds[name], item, arrays) for name, item in value.items()})
