"""How the map depends on the paper's choices (its section 4.3)."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from skysieve.catalog.stars import Stars
from skysieve.config.zou2009 import TrainingSettings
from skysieve.errors import InputError
from skysieve.tails.field import Field
from skysieve.tails.paper.training import train_zou
from skysieve.tails.paper.variants import Variant
from skysieve.tails.sample import Sample
from skysieve.tails.scores import Sums
from skysieve.tails.scoring import sum_scores


def variant_sums(
    variant: Variant,
    sample: Sample,
    field: Field,
    stream: Iterable[Stars],
    settings: TrainingSettings,
    seed: int = 0,
    threads: int = 1,
) -> Sums:
    """Train again with one change, and score every star."""
    radius_deg = field.candidate_radius_deg * variant.radius_factor
    if radius_deg >= field.field_radius_deg:
        raise InputError(f"Candidates within {radius_deg:g} deg would overlap the field stars.")
    if variant.field_side:
        x, y = field.projection.to_plane(sample.field.ra, sample.field.dec)
        along = {"north": y, "east": x, "south": -y, "west": -x}[variant.field_side]
        sample = replace(sample, field=sample.field[along >= np.maximum(np.abs(x), np.abs(y))])
    changed = replace(field, candidate_radius_deg=radius_deg)
    model = train_zou(sample, changed, settings, seed + variant.seed_offset, threads)
    parts = (sum_scores(stars, model.score(stars), field) for stars in stream)
    return sum(parts, Sums.empty(field.grid))
