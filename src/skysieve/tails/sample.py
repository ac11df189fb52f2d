"""The stars that methods learn from: all near the cluster, and a random share of the field."""

from dataclasses import dataclass
from typing import Any, Self

from skysieve.catalog.stars import Stars
from skysieve.storage import BundleFormat, PathLike

_FORMAT = BundleFormat("training sample", 1)


@dataclass(frozen=True)
class Sample:
    """Both sets are in a seeded random order that does not depend on the regions."""

    near: Stars
    """Every star out to the edge of the field's `core_grid`."""
    field: Stars
    """Stars beyond the field radius, clear of other overdensities. Any first n are a fair draw."""

    def save(self, path: PathLike) -> None:
        arrays = {
            f"{group}.{name}": array
            for group, stars in vars(self).items()
            for name, array in stars.arrays().items()
        }
        _FORMAT.write(path, arrays, {"bands": self.near.bands})

    @classmethod
    def load(cls, path: PathLike) -> Self:
        arrays, details = _FORMAT.read(path)
        groups: dict[str, dict[str, Any]] = {"near": {}, "field": {}}
        for key, array in arrays.items():
            group, name = key.split(".")
            groups[group][name] = array
        bands = tuple(details["bands"])
        return cls(**{group: Stars(bands, **parts) for group, parts in groups.items()})
