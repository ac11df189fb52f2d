"""The changes to training that the robustness study tries."""

from dataclasses import dataclass

from skysieve.config.zou2009 import RobustnessSettings, Side


@dataclass(frozen=True)
class Variant:
    label: str
    radius_factor: float = 1
    field_side: Side | None = None
    seed_offset: int = 0


def training_variants(settings: RobustnessSettings) -> dict[str, Variant]:
    """Return the variants by file name. A new seed alone shows what chance does."""
    variants = {"seed": Variant("Other initial weights", seed_offset=1)}
    for factor in settings.radius_factors:
        label = f"Candidate radius \N{MULTIPLICATION SIGN} {factor:g}"
        variants[f"radius-{factor:g}"] = Variant(label, radius_factor=factor)
    for side in settings.field_sides:
        variants[f"field-{side}"] = Variant(f"Field from the {side}", field_side=side)
    return variants
