"""The whole config of a run, and its validation."""

import difflib
from collections.abc import Iterator, Mapping
from typing import Any, Self, get_args

from pydantic import Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from skysieve.config.base import SafeName, Section
from skysieve.config.photoz import PhotozSettings
from skysieve.config.plots import PlotSettings
from skysieve.config.tails import TailsSettings
from skysieve.errors import InputError


class Config(Section):
    name: SafeName
    """Results go to `results/<name>/`."""
    seed: int = Field(0, ge=0, lt=2**32)
    """Seeds every random choice."""
    tails: TailsSettings | None = None
    """A star cluster's members, tidal tails and King profile."""
    photoz: PhotozSettings | None = None
    """Galaxy types and photometric redshifts."""
    plots: PlotSettings = Field(default_factory=PlotSettings)

    @model_validator(mode="after")
    def _has_an_analysis(self) -> Self:
        if self.tails is None and self.photoz is None:
            raise ValueError("add a `tails` section, a `photoz` section, or both")
        return self


def parse_config(values: Mapping[str, Any]) -> Config:
    """Validate a config, or raise an InputError that names each bad key."""
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        problems = "\n".join(f"  {_describe(problem)}" for problem in error.errors())
        raise InputError(f"The config is not valid:\n{problems}") from None


def sections_in(annotation: Any) -> Iterator[type[Section]]:
    """Yield the sections that a field of this type can hold."""
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for argument in get_args(annotation):
        yield from sections_in(argument)


def _keys_under(path: list[str]) -> list[str]:
    sections: list[type[Section]] = [Config]
    for key in path:
        fields = [section.model_fields[key] for section in sections if key in section.model_fields]
        if fields:
            sections = [inner for field in fields for inner in sections_in(field.annotation)]
    return [key for section in sections for key in section.model_fields]


def _describe(problem: ErrorDetails) -> str:
    path = [str(part) for part in problem["loc"] if not str(part).startswith(("<", "["))]
    key = ".".join(path) or "config"
    match problem["type"]:
        case "extra_forbidden":
            known = _keys_under(path[:-1])
            if close := difflib.get_close_matches(path[-1].lower(), known, n=1):
                return f"{key}: unknown key. Did you mean `{close[0]}`?"
            return f"{key}: unknown key. The keys here are {', '.join(known)}."
        case "missing":
            return f"{key}: this key is required."
        case "value_error":
            return f"{key}: {str(problem['ctx']['error']).rstrip('.')}."
        case "string_pattern_mismatch" if problem["ctx"]["pattern"].startswith(
            ("^[A-Za-z0-9]", r"^\w")
        ):
            return (
                f"{key}: {problem['input']!r} cannot name a file. Use letters, digits and "
                "_ . + -, and start with a letter or digit."
            )
    return f"{key}: {problem['msg']} (got {problem['input']!r:.80})."
