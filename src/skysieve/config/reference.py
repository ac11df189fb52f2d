"""The config reference and its JSON schema, both generated from the model.

`python -m skysieve.config.reference`, in a checkout, rewrites them.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from pydantic_core import to_jsonable_python

from skysieve.config.base import Section
from skysieve.config.run import Config, sections_in

PAGE, SCHEMA = Path("docs/config.md"), Path("config/schema.json")
MARKER = "<!-- The rest is written by `python -m skysieve.config.reference`. -->\n"

_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
_NOUNS = {"string": "text", "boolean": "true or false", "object": "mapping", "array": "list"}


def _places(section: type[Section], path: str = "") -> Iterator[tuple[type[Section], str]]:
    yield section, path
    for key, field in section.model_fields.items():
        for inner in sections_in(field.annotation):
            yield from _places(inner, f"{path}.{key}".lstrip("."))


def _values(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        return "section"
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return "; or ".join(dict.fromkeys(map(_values, options)))
    if choices := schema.get("enum") or ("const" in schema and [schema["const"]]):
        return ", ".join(f"`{choice}`" for choice in choices)
    if parts := schema.get("prefixItems"):
        return f"pair: {'; '.join(dict.fromkeys(map(_values, parts)))}"
    if "items" in schema:
        most = f" of up to {schema['maxItems']}" if "maxItems" in schema else ""
        return f"list{most}: {_values(schema['items'])}"
    bounds = [f"{sign} {schema[key]:.10g}" for key, sign in _BOUNDS.items() if key in schema]
    bounds += [f"in steps of {schema['multipleOf']}"] if "multipleOf" in schema else []
    return f"{_NOUNS.get(schema['type'], schema['type'])} {', '.join(bounds)}".strip()


def _table(section: type[Section]) -> Iterator[str]:
    schemas = section.model_json_schema()["properties"]
    yield "| Key | Default | Values | Meaning |\n|---|---|---|---|"
    for key, field in section.model_fields.items():
        if field.is_required():
            default = "required"
        elif field.default_factory:
            default = ""
        else:
            default = f"`{json.dumps(to_jsonable_python(field.default))}`".replace('"', "")
        values = _values(schemas[key]).removesuffix("; or null" if field.default is None else "")
        if values == "section" and not field.description:
            continue  # Its own table follows.
        yield f"| `{key}` | {default} | {values} | {' '.join((field.description or '').split())} |"


def reference_text() -> str:
    """Return a table for each section, headed by the keys at which it can stand."""
    places: dict[type[Section], list[str]] = {}
    for section, path in _places(Config):
        places.setdefault(section, []).append(f"`{path}`" if path else "The top level")
    lines = []
    for section, paths in places.items():
        kind = ", from an archive" if "sdss" in section.model_fields else ""
        if "simulate" in section.model_fields:
            kind = f", with `simulate: {get_args(section.model_fields['simulate'].annotation)[0]}`"
        lines += ["", f"### {', '.join(paths)}{kind}", ""]
        lines += _table(section)
    return "\n".join(lines) + "\n"


def schema_text() -> str:
    return json.dumps(Config.model_json_schema(), indent=1) + "\n"


if __name__ == "__main__":
    introduction = PAGE.read_text(encoding="utf-8").partition(MARKER)[0]
    PAGE.write_text(introduction + MARKER + reference_text(), encoding="utf-8")
    SCHEMA.write_text(schema_text(), encoding="utf-8")
