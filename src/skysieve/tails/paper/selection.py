"""The cluster and field stars that the networks learn from (the paper's section 4.1)."""

from dataclasses import dataclass

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.catalog.stars import Stars
from skysieve.config.zou2009 import DiagramSettings, SelectionSettings, TurnoffBox
from skysieve.errors import InputError
from skysieve.tails.candidates import select_contrast
from skysieve.tails.field import Field
from skysieve.tails.paper.diagrams import (
    bands_of,
    choose_diagrams,
    enclosed,
    place,
    with_enclosures,
)
from skysieve.tails.paper.model import FilledMagnitudes, usable_bands
from skysieve.tails.sample import Sample

# Fewer cannot be shared among training, testing and five folds.
MIN_STARS = 20
# The nearest ones: so many more than the candidates that they add little noise to the enclosures.
_LOCAL_FIELD_STARS = 30_000
_LEAST_BOX_SHARE = 0.15
"""The paper's box holds a third of its cluster stars. One with under half that is misplaced."""


@dataclass(frozen=True)
class TrainingSet:
    inputs: FilledMagnitudes
    reference_band: str
    diagrams: tuple[DiagramSettings, ...]
    box: TurnoffBox
    candidates: Stars
    cluster: Stars
    """The candidates inside every diagram's enclosures."""
    field: Stars
    field_weight: float
    """Above 1 where the catalogue has too few field stars to balance the box."""
    notes: tuple[str, ...]


def select_training_set(sample: Sample, field: Field, settings: SelectionSettings) -> TrainingSet:
    _require(len(sample.field), "field stars", "Lower tails.sample.field_radius_deg")
    contrast = select_contrast(sample, field, settings.max_members, _LOCAL_FIELD_STARS)
    candidates = contrast.candidates
    reference, bands = candidates.reference_band, usable_bands(candidates, sample.field)
    notes = [
        f"The networks do not use {band}, which most stars lack."
        for band in candidates.bands
        if band not in bands
    ]
    diagrams = choose_diagrams(settings.diagrams, bands, reference)
    candidates, local, pool = (
        _placeable(stars, diagrams) for stars in (candidates, contrast.field, sample.field)
    )
    contaminants = contrast.contaminants * len(local) / len(contrast.field)
    diagrams = tuple(
        with_enclosures(diagram, candidates, local, contaminants, settings.min_cluster_share)
        for diagram in diagrams
    )
    cluster = candidates[enclosed(candidates, diagrams)]
    _require(
        len(cluster),
        "candidates inside the colour-magnitude enclosures",
        "Check tails.cluster, or give polygons in tails.paper.training.selection.diagrams",
    )
    if not diagrams:
        notes.append("There is no colour-magnitude diagram, so every candidate is a cluster star.")
    box = settings.turnoff_box or _default_box(cluster, diagrams, reference)
    drawn, weight = _draw_field(cluster, pool, box, diagrams)
    notes.append(
        f"Of {len(candidates):,} candidates, {len(cluster):,} train the networks, against "
        f"{len(drawn):,} field stars that balance them in {_describe(box, diagrams, reference)}."
    )
    if weight > 1:
        notes.append(f"The field ran out of stars, so each counts {weight:.1f} times.")
    inputs = FilledMagnitudes.of(Stars.concatenate([cluster, drawn]), bands)
    return TrainingSet(
        inputs, reference, diagrams, box, candidates, cluster, drawn, weight, tuple(notes)
    )


def _require(count: int, what: str, fix: str) -> None:
    if count < MIN_STARS:
        raise InputError(f"The paper method needs {MIN_STARS} {what}, and has {count}. {fix}.")


def _placeable(stars: Stars, diagrams: tuple[DiagramSettings, ...]) -> Stars:
    known = np.ones(len(stars), bool)
    for band in {band for diagram in diagrams for band in bands_of(diagram)}:
        known &= np.isfinite(stars.mag(band))
    return stars[known]


def _box_axes(stars: Stars, diagrams: tuple[DiagramSettings, ...]) -> tuple[Floats | None, Floats]:
    if not diagrams:
        return None, stars.cut_mag
    colour, magnitude = place(stars, diagrams[0]).T
    return colour, magnitude


def in_box(stars: Stars, box: TurnoffBox, diagrams: tuple[DiagramSettings, ...]) -> Bools:
    colour, magnitude = _box_axes(stars, diagrams)
    inside = (magnitude >= box.magnitude[0]) & (magnitude <= box.magnitude[1])
    if colour is not None:
        inside &= (colour >= box.colour[0]) & (colour <= box.colour[1])
    return inside


def _default_box(
    cluster: Stars, diagrams: tuple[DiagramSettings, ...], reference: str
) -> TurnoffBox:
    """Return the paper's box if it fits, or one that lies likewise among the cluster's stars."""
    box = TurnoffBox()
    on_paper_axes = diagrams[0].colour == ("r", "i") if diagrams else reference == "r"
    if on_paper_axes and in_box(cluster, box, diagrams).mean() >= _LEAST_BOX_SHARE:
        return box

    def span(values: Floats, *percentiles: float) -> tuple[float, float]:
        low, high = np.percentile(values, percentiles).astype(np.float64) * 100
        return np.floor(low) / 100, (np.floor(high) + 1) / 100

    colour, magnitude = _box_axes(cluster, diagrams)
    bright, faint = span(magnitude, 10, 50)
    if colour is None:
        return TurnoffBox(magnitude=(bright, faint))
    colours = span(colour[(magnitude >= bright) & (magnitude <= faint)], 5, 90)
    return TurnoffBox(magnitude=(bright, faint), colour=colours)


def _draw_field(
    cluster: Stars, pool: Stars, box: TurnoffBox, diagrams: tuple[DiagramSettings, ...]
) -> tuple[Stars, float]:
    """Return the field stars that balance the box, and the weight of each."""
    wanted = int(in_box(cluster, box, diagrams).sum())
    found = np.flatnonzero(in_box(pool, box, diagrams))
    if not wanted or not len(found):
        raise InputError(
            f"The turn-off box holds {wanted} cluster stars and {len(found)} field stars, and "
            "needs both. Widen or move tails.paper.training.selection.turnoff_box."
        )
    if len(found) < wanted:
        return pool, wanted / len(found)
    return pool[: max(found[wanted - 1] + 1, MIN_STARS)], 1.0


def _describe(box: TurnoffBox, diagrams: tuple[DiagramSettings, ...], reference: str) -> str:
    band = diagrams[0].magnitude if diagrams else reference
    ranges = [(band, box.magnitude)]
    if diagrams:
        ranges.append((" - ".join(diagrams[0].colour), box.colour))
    return " and ".join(f"{low:g} < {name} < {high:g}" for name, (low, high) in ranges)
