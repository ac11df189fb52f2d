"""What training gives, whichever the method."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self

from skysieve.catalog.galaxies import Galaxies
from skysieve.photoz.estimates import Estimates
from skysieve.photoz.evaluation import HeldOut
from skysieve.photoz.features import Inputs
from skysieve.photoz.sample import Selection


class RedshiftModel(Protocol):
    method: ClassVar[str]

    @property
    def inputs(self) -> Inputs: ...

    def estimate(self, galaxies: Galaxies) -> Estimates:
        """Return a type and a redshift for each row. Spectroscopic columns play no part."""


@dataclass(frozen=True)
class Trained:
    model: RedshiftModel
    held_out: HeldOut
    metrics: dict[str, Any]
    """The contents of metrics.json."""

    @classmethod
    def of(
        cls,
        model: RedshiftModel,
        held_out: HeldOut,
        selection: Selection,
        notes: Sequence[str],
        **details: Any,
    ) -> Self:
        inputs, estimates = model.inputs, held_out.estimates
        used = f"The networks use {inputs.kind} magnitudes. Inputs: {', '.join(inputs.names)}."
        description = {
            "method": model.method,
            "magnitudes": inputs.kind,
            "reference_band": inputs.reference_band,
            "sample_size": int(selection.kept.sum()),
            "cuts": selection.removed,
            "types": {"early": int(estimates.early.sum()), "late": int(estimates.late.sum())},
            "notes": [used, *notes],
        }
        return cls(model, held_out, held_out.metrics() | description | details)
