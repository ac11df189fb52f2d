"""Trained models on disk, as plain arrays named after the fields that hold them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Self, get_origin, get_type_hints

import numpy as np

from skysieve.errors import InputError
from skysieve.network.ensemble import Ensemble
from skysieve.photoz.mixture import MixtureModel
from skysieve.photoz.paper import PaperModel
from skysieve.photoz.trained import Model
from skysieve.storage import BundleFormat, PathLike

_FORMAT = BundleFormat("photoz model", 1)
_MODELS = {"mixture": MixtureModel, "paper": PaperModel}


def _flatten(value: Any, name: str) -> dict[str, Any]:
    if isinstance(value, Ensemble):
        return value.to_arrays(f"{name}.")
    if not is_dataclass(value):
        return {name: np.asarray(value)}
    parts = (_flatten(getattr(value, part.name), f"{name}.{part.name}") for part in fields(value))
    return {key: array for part in parts for key, array in part.items()}


def _rebuild(kind: Any, name: str, arrays: Mapping[str, Any]) -> Any:
    if kind is Ensemble:
        return Ensemble.from_arrays(arrays, f"{name}.")
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(*(_rebuild(hints[f.name], f"{name}.{f.name}", arrays) for f in fields(kind)))
    if get_origin(kind) is tuple:
        return tuple(arrays[name].tolist())
    return arrays[name] if arrays[name].ndim else arrays[name].item()


@dataclass(frozen=True)
class SavedModel:
    model: Model
    metrics: dict[str, Any]
    """As measured when it was trained."""

    def save(self, path: PathLike) -> None:
        details = {"method": self.model.method, "metrics": self.metrics}
        _FORMAT.write(path, _flatten(self.model, "model"), details)

    @classmethod
    def load(cls, path: PathLike, method: str | None = None) -> Self:
        """Refuses a model of another method than `method`, if that is given."""
        arrays, details = _FORMAT.read(path)
        if method not in (None, details["method"]):
            raise InputError(
                f"{path} holds a `{details['method']}` model, but the run asks for `{method}`. "
                f"Set `methods: [{details['method']}]`."
            )
        try:
            return cls(_rebuild(_MODELS[details["method"]], "model", arrays), details["metrics"])
        except KeyError as error:
            raise InputError(f"{path} is damaged: it lacks {error}. Train it again.") from None
