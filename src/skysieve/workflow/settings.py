"""Handing settings to jobs. A job sees only those that its rule declares."""

import json
import os
from collections.abc import Iterable, Mapping
from functools import reduce
from operator import getitem
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

from pydantic import TypeAdapter

from skysieve.config.base import Section
from skysieve.config.overrides import settle_overrides
from skysieve.config.run import Config, parse_config, sections_in

_FROZEN_CONFIG = "SKYSIEVE_FROZEN_CONFIG"


def read_config(values: Mapping[str, Any], overrides: Any, is_main_process: bool) -> Config:
    """A cluster job takes the config as it was when the run began, whatever the file says now."""
    if not is_main_process and _FROZEN_CONFIG in os.environ:
        return parse_config(json.loads(Path(os.environ[_FROZEN_CONFIG]).read_bytes()))
    return parse_config(settle_overrides(values, overrides))


def freeze_config(config: Config, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(config.model_dump_json(indent=2), encoding="utf-8")
    os.environ[_FROZEN_CONFIG] = str(file.resolve())


def pick_settings(config: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """Return the plain values at dotted keys such as `tails.cluster`."""
    return {key: reduce(getitem, key.split("."), config) for key in keys}


def partial_config(picked: Mapping[str, Any]) -> Config:
    """Rebuild picked settings. Reading any other raises an error, and never gives a default."""
    root = SimpleNamespace()
    for key, value in picked.items():
        *parents, last = key.split(".")
        node = root
        section: type[Section] = Config
        for parent in parents:
            node = vars(node).setdefault(parent, SimpleNamespace())
            section = next(sections_in(section.model_fields[parent].annotation))
        kind: Any = section.model_fields[last].annotation
        setattr(node, last, TypeAdapter(kind).validate_python(value))
    return cast(Config, root)
