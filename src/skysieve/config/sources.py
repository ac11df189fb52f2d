"""Where a catalogue comes from: files, an archive or a simulator."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Discriminator, Field, Tag

from skysieve.config.archives import ARCHIVE_KEYS, ArchiveSource


def _kind_of_source(source: Any) -> str | None:
    keys = type(source).model_fields if isinstance(source, BaseModel) else source
    if not isinstance(keys, dict):
        return "<files>"
    if keys.keys() & ARCHIVE_KEYS:
        return "<archive>"
    return "<simulate>" if "simulate" in keys else None


def listed(value: Any) -> Any:
    """Let users write one name where a list of them is expected."""
    return [value] if isinstance(value, str) else value


# Tags are in angle brackets so that error messages can leave them out of the key's name.
Files = Annotated[
    tuple[str, ...],
    Field(min_length=1),
    BeforeValidator(listed, json_schema_input_type=str | list[str]),
    Tag("<files>"),
]
Archive = Annotated[ArchiveSource, Tag("<archive>")]
SIMULATED = Tag("<simulate>")
BY_KIND = Discriminator(
    _kind_of_source,
    custom_error_type="source",
    custom_error_message=(
        "Give a file, a glob, a list of files, {sdss: DR17}, {gaia: DR3}, {des: DR2}, "
        "{delve: DR2}, {legacy: DR10} or {simulate: ...}"
    ),
)
