"""How the map depends on the paper's choices (its section 4.3)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from skysieve.catalog.stars import Stars
from skysieve.config.zou2009 import ContourSettings, MapSettings, TrainingSettings
from skysieve.errors import InputError
from skysieve.tails.field import Field
from skysieve.tails.paper.contours import outline_tails
from skysieve.tails.paper.maps import smooth_map
from skysieve.tails.paper.outline import Outline
from skysieve.tails.paper.training import train_zou
from skysieve.tails.paper.variants import Variant
from skysieve.tails.sample import Sample
from skysieve.tails.scores import Sums
from skysieve.tails.scoring import sum_scores

if TYPE_CHECKING:
    from astropy.table import Table

BASELINE = "As configured"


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


def variant_outlines(
    sums: Sums,
    retrained: Mapping[str, Sums],
    field: Field,
    settings: MapSettings,
    contours: ContourSettings,
    smoothing_arcmin: float | None,
    smoothing_factors: Sequence[float],
) -> dict[str, Outline]:
    """Outline the run's own map, each retrained one, and the own map smoothed in other ways."""
    maps = {BASELINE: smooth_map(sums, field, settings, smoothing_arcmin)}
    width = maps[BASELINE].smoothing_arcmin
    maps |= {label: smooth_map(other, field, settings, width) for label, other in retrained.items()}
    for factor in smoothing_factors:
        label = f"Gaussian width \N{MULTIPLICATION SIGN} {factor:g}"
        maps[label] = smooth_map(sums, field, settings, factor * width)
    unfiltered = settings.model_copy(update={"median_bins": 1})
    maps["No median filter"] = smooth_map(sums, field, unfiltered, width)
    return {label: outline_tails(sky, field, contours) for label, sky in maps.items()}


def compare_outlines(outlines: Mapping[str, Outline], failures: Mapping[str, str]) -> "Table":
    """Tabulate each variant against the baseline. `failures` says why others could not be made."""
    from astropy.table import Table  # Slow to import, and the training jobs do without.

    baseline = outlines[BASELINE]
    compared = baseline.region & baseline.sky.is_background
    rows = []
    for label, outline in outlines.items():
        heights = outline.sky.significance
        correlation = np.corrcoef(heights[compared], baseline.sky.significance[compared])[0, 1]
        height = heights[baseline.arm_pixels].mean() if baseline.arms else np.nan
        lengths = [0.0, 0.0]
        for arm in outline.arms:
            lengths[int(np.cos(np.radians(arm.position_angle_deg)) < 0)] = arm.length_deg
        rows.append((label, correlation, height, *lengths, ""))
    rows += [(label, *[np.nan] * 4, reason) for label, reason in failures.items()]
    return Table(
        rows=rows,
        names=("variant", "correlation", "height_sigma", "north_length", "south_length", "note"),
        units={"north_length": "deg", "south_length": "deg"},
        descriptions={
            "correlation": "With the configured map, over R0 away from the cluster",
            "height_sigma": "Mean height inside the configured map's arms, which favours that map",
        },
    )
