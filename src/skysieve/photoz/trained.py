"""What training gives, whichever the method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, Self

from skysieve.catalog.galaxies import Galaxies
from skysieve.photoz.estimates import Estimates
from skysieve.photoz.evaluation import HeldOut
from skysieve.photoz.features import Inputs
from skysieve.photoz.reference import Reference
from skysieve.photoz.sample import Selection
from skysieve.photoz.type_check import why_not_types

# With fewer, the training set has no density to compare a catalogue with.
_FEWEST_FOR_REFERENCE = 50


class RedshiftModel(Protocol):
    method: ClassVar[str]
    own_distributions: ClassVar[bool]
    """Whether each galaxy has a distribution of its own, and not one that its type shares."""
    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def inputs(self) -> Inputs: ...

    @property
    def reference(self) -> Reference | None:
        """None in a model of format version 1, or if hardly any galaxy had every input."""

    def estimate(self, galaxies: Galaxies) -> Estimates:
        """Return a type and a redshift for each row. A spectrum only shows what is a star."""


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
        galaxies: Galaxies,
        held_out: HeldOut,
        selection: Selection,
        notes: Sequence[str],
        **details: Any,
    ) -> Self:
        """Check the model's types, and give it the galaxies that it keeps for reference."""
        inputs, kept = model.inputs, selection.kept
        untyped = why_not_types(
            held_out.estimates.p_early[kept], held_out.colours[kept, 0], held_out.z_spec[kept]
        )
        if untyped:
            held_out = replace(held_out, estimates=held_out.estimates.untyped())
            notes = [*notes, f"No galaxy is given a type, since {untyped}."]
        reference = Reference.of(
            inputs.read(galaxies), held_out, kept, galaxies.weight, model.own_distributions
        )
        enough = len(reference) >= _FEWEST_FOR_REFERENCE
        model = replace(model, typed=not untyped, reference=reference if enough else None)
        estimates = held_out.estimates
        used = f"The networks use {inputs.kind} magnitudes. Inputs: {', '.join(inputs.names)}."
        description = {
            "method": model.method,
            "magnitudes": inputs.kind,
            "reference_band": inputs.reference_band,
            "sample_size": int(selection.kept.sum()),
            "cuts": selection.removed,
            "types": {"early": int(estimates.early.sum()), "late": int(estimates.late.sum())},
            "why_no_types": untyped,
            "notes": [used, *notes],
        }
        return cls(model, held_out, held_out.metrics() | description | details)
