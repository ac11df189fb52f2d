"""What every config section shares."""

from itertools import pairwise
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

MAX_LAYER_WIDTH = 64
MAX_HIDDEN_LAYERS = 3
MAX_NETWORKS = 100


class Section(BaseModel):
    """Settings only, never logic: rules are rerun on a section's values, not on its source."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
        coerce_numbers_to_str=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_sections_keep_their_defaults(cls, values: Any) -> Any:
        """YAML reads a heading whose keys are all commented out as null."""
        if not isinstance(values, dict):
            return values
        sections = {key for key, field in cls.model_fields.items() if field.default_factory}
        return {k: value for k, value in values.items() if value is not None or k not in sections}


def _rising(values: tuple[float, ...]) -> tuple[float, ...]:
    if any(low >= high for low, high in pairwise(values)):
        raise ValueError(f"each value must be greater than the one before (got {list(values)})")
    return values


RISING = AfterValidator(_rising)

# These become folder and file names, so they cannot hold a separator or start with a dot.
SafeName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.+-]*$", max_length=80)]
HiddenLayers = Annotated[
    tuple[Annotated[int, Field(ge=1, le=MAX_LAYER_WIDTH)], ...],
    Field(min_length=1, max_length=MAX_HIDDEN_LAYERS),
]
NetworkCount = Annotated[int, Field(ge=1, le=MAX_NETWORKS)]
