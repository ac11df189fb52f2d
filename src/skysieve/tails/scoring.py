"""Scoring one region's stars, batch by batch."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from skysieve.catalog.stars import INPUT_PREFIX, Stars, read_region_batches
from skysieve.storage import PathLike
from skysieve.tails.debris.photometry import network_ratio
from skysieve.tails.debris.picks import MOST_MAP_WEIGHT, RegionPicks, Sieve
from skysieve.tails.field import Field
from skysieve.tails.likelihood_ratio.model import LikelihoodRatio
from skysieve.tails.scores import Model, Scores, Sums


def sum_scores(stars: Stars, scores: Scores, field: Field) -> Sums:
    """Add up the scores of the stars that lie on the footprint."""
    x, y = field.projection.to_plane(stars.ra, stars.dec)
    return Sums.of(field.grid, field.grid.index(x, y), scores.only(field.covers(x, y)))


def _as_arrow(values: np.ndarray) -> pa.Array:
    # pyarrow.array would import pandas, which takes longer than scoring a small region.
    buffer = pa.py_buffer(np.ascontiguousarray(values, np.float32))
    return pa.Array.from_buffers(pa.float32(), len(values), [None, buffer])


def score_region(
    region: PathLike, model: Model, field: Field, output: PathLike, sieve: Sieve | None = None
) -> tuple[Sums, RegionPicks]:
    """Write the region's stars with their scores, in the same order, and return their sums.

    With a `sieve`, the weights take in the stars' astrometry, and some stars are picked.
    """
    kept = [each for each in pq.read_schema(region) if not each.name.startswith(INPUT_PREFIX)]
    schema = pa.schema([*kept, ("probability", pa.float32()), ("weight", pa.float32())])
    sums, picks = Sums.empty(field.grid), []
    # Measurements barely compress, and trying takes as long as the scoring.
    with pq.ParquetWriter(
        output, schema, compression="none", use_dictionary=False, write_statistics=False
    ) as writer:
        for batch in read_region_batches(region):
            stars = Stars.from_arrow(batch)
            scores = model.score(stars)
            if sieve and isinstance(model, LikelihoodRatio):
                picked, ratio = sieve.pick(stars, partial(network_ratio, model), field, model.seed)
                picks.append(picked)
                scores = replace(scores, weight=np.minimum(scores.weight * ratio, MOST_MAP_WEIGHT))
            sums += sum_scores(stars, scores, field)
            columns = [*batch.columns, _as_arrow(scores.probability), _as_arrow(scores.weight)]
            writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=schema))
    return sums, RegionPicks(tuple(picks))


def gather_scores(parts: Sequence[PathLike], folder: Path) -> None:
    """Make the regions' scores one Parquet folder, without a second copy on disk."""
    folder.mkdir()
    for part in map(Path, parts):
        (folder / part.name).hardlink_to(part)
