"""Trained models on disk, as plain arrays."""

from dataclasses import dataclass
from typing import Any, Self

from skysieve.errors import InputError
from skysieve.photoz.methods import METHODS
from skysieve.photoz.trained import RedshiftModel
from skysieve.storage import BundleFormat, PathLike

# Version 2 only added fields, whose defaults make a model of version 1 answer as it always did.
_FORMAT = BundleFormat("photoz model", 2)


@dataclass(frozen=True)
class SavedModel:
    model: RedshiftModel
    metrics: dict[str, Any]
    """As measured when it was trained."""

    def save(self, path: PathLike) -> None:
        _FORMAT.save(path, self.model, method=self.model.method, metrics=self.metrics)

    @classmethod
    def load(cls, path: PathLike, method: str | None = None) -> Self:
        """Refuses a model of another method than `method`, if that is given."""
        details = _FORMAT.read(path)[1]
        if method not in (None, details["method"]):
            raise InputError(
                f"{path} holds a `{details['method']}` model, but the run asks for `{method}`. "
                f"Set `methods: [{details['method']}]`."
            )
        return cls(_FORMAT.load(path, METHODS[details["method"]].load("model")), details["metrics"])
