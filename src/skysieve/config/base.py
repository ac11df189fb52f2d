"""What every config section shares."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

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


# These become folder and file names, so they cannot hold a separator or start with a dot.
SafeName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.+-]*$", max_length=80)]
HiddenLayers = Annotated[
    tuple[Annotated[int, Field(ge=1, le=MAX_LAYER_WIDTH)], ...],
    Field(min_length=1, max_length=MAX_HIDDEN_LAYERS),
]
NetworkCount = Annotated[int, Field(ge=1, le=MAX_NETWORKS)]
