"""Measuring the tails again, with weights that their own stars have taught.

The detections, tracks, significances, clumps and gaps stay those of the first search.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.stars import Stars, numbers_in, read_region_batches, read_stars
from skysieve.config.tails import TailsSettings
from skysieve.sky.draws import position_draws
from skysieve.sky.smoothing import local_plane
from skysieve.storage import PathLike
from skysieve.tails.candidates import Contrast, select_contrast
from skysieve.tails.field import Field
from skysieve.tails.likelihood_ratio.correction import LEAST_RATIO
from skysieve.tails.likelihood_ratio.model import LikelihoodRatio
from skysieve.tails.likelihood_ratio.teaching import teach_with_tails
from skysieve.tails.population import Faintness, TailPopulation, tilted_response, untaught_tilt
from skysieve.tails.response import Response
from skysieve.tails.sample import Sample
from skysieve.tails.scores import Model, Sums
from skysieve.tails.tail import Tracing
from skysieve.tails.tracing import corridor
from skysieve.tails.tracing.excess import Excess, subtract_background
from skysieve.tails.tracing.measuring import remeasure_tail

logger = logging.getLogger(__name__)

Weighted = Callable[[], Iterable[tuple[Stars, Floats]]]
"""Streams the stars with their first weights, each time that it is called."""

# The field beside a tail has the same mix of stars as that beneath it. These are enough of them.
_FLANK_DEG, _FLANK_STARS = 1.5, 250_000


def weighted_regions(regions: Sequence[PathLike], scores: Sequence[PathLike]) -> Weighted:
    def stream() -> Iterator[tuple[Stars, Floats]]:
        for region, scored in zip(regions, scores, strict=True):
            batches = read_region_batches(scored, ["weight"])
            for stars, batch in zip(read_stars([region]), batches, strict=True):
                yield stars, numbers_in(batch, "weight")

    return stream


def second_pass(
    tracing: Tracing,
    model: Model,
    sample: Sample,
    field: Field,
    weighted: Weighted,
    settings: TailsSettings,
    excess: Excess,
) -> Tracing:
    """It changes only tails that `likelihood-ratio` found without astrometry."""
    if not (tracing.tails and isinstance(model, LikelihoodRatio)) or field.moving:
        return tracing
    own = settings.likelihood_ratio
    contrast = select_contrast(sample, field, own.max_members, own.max_field_stars)
    return measure_again(tracing, model, contrast, field, weighted, excess)


def measure_again(
    tracing: Tracing,
    model: LikelihoodRatio,
    contrast: Contrast,
    field: Field,
    weighted: Weighted,
    first: Excess,
) -> Tracing:
    grid = field.grid
    per_deg2 = sum(tail.surface_density(*grid.centres()) for tail in tracing.tails)
    per_pixel = per_deg2 * (grid.radii_deg() > field.cluster_radius_deg) * grid.pixel_area_deg2
    teachers = _teachers(tracing, field, weighted, per_pixel, first.background_deg, model.seed)
    model = teach_with_tails(model, contrast, *teachers)
    if model.lesson is None:
        return tracing
    response = Response.measure(model, contrast)
    faintness = Faintness.among(contrast.candidates, response)
    lit = [corridor(tail.track, grid, tail.width_deg.value) for tail in tracing.tails]
    excess, faint = (
        subtract_background(sums, field, first.background_deg, lit)
        for sums in _taught_sums(model, faintness, field, weighted)
    )
    signal = float(np.sum(per_pixel * excess.excess))
    if not signal > 0:
        return tracing
    own_noise = response.moment(2) * response.mean_weight * per_pixel * excess.exposure
    noise = np.sqrt(np.sum(per_pixel**2 * (excess.variance * excess.inflation**2 + own_noise)))
    seen = float(np.sum(per_pixel * faint.excess)) / signal
    of_candidates = faintness.of(contrast.candidates)
    tilted, tilt = tilted_response(response, of_candidates, seen, signal / noise)
    logger.info(
        "For each bright star, the tails have %.1f times the cluster's faint ones.", np.exp(tilt)
    )
    emphasis = untaught_tilt(tracing.response.member_weights, response, of_candidates, tilt)
    population = TailPopulation(
        model.lesson,
        model.seed,
        model.member_odds,
        model.max_weight,
        tilted,
        faintness,
        tilt,
        emphasis,
    )
    tails = tuple(remeasure_tail(tail, excess, tilted) for tail in tracing.tails)
    return replace(tracing, tails=tails, population=population)


def _teachers(
    tracing: Tracing,
    field: Field,
    weighted: Weighted,
    per_pixel: Floats,
    background_deg: float,
    seed: int,
) -> tuple[Stars, Floats, Floats]:
    """Return the stars on and beside the tails, their chances from place alone, and weights."""
    grid = field.grid
    clear = field.usable * (grid.radii_deg() > field.cluster_radius_deg)
    everyone = local_plane(field.counts * (clear > 0), clear, background_deg / grid.pixel_deg)
    membership = per_pixel / np.maximum(everyone + per_pixel, 1e-9)
    beside = np.zeros(grid.shape, bool)
    for tail in tracing.tails:
        along = tail.track.coordinates(*grid.centres(), _FLANK_DEG)[0]
        beside |= (along > tail.start_deg) & (along < tail.track.length_deg)
    share = _FLANK_STARS / max(field.counts[beside].sum(), 1)
    taken = np.where(per_pixel > 0, 1, share * beside) * (clear > 0)
    dec = field.projection.to_sky(*np.broadcast_arrays(*grid.centres()))[1][taken > 0]
    south, north = dec.min() - grid.pixel_deg, dec.max() + grid.pixel_deg
    parts = []
    for stars, weights in weighted():
        rows = np.flatnonzero((stars.dec > south) & (stars.dec < north))
        ra, dec = stars.ra[rows], stars.dec[rows]
        x, y = field.projection.to_plane(ra, dec)
        kept = position_draws(ra, dec, seed, "flank") < grid.lookup(taken, x, y)
        rows, chances = rows[kept], grid.lookup(membership, x[kept], y[kept])
        parts.append((stars[rows], chances, weights[rows]))
    groups, chances_by_part, weights_by_part = zip(*parts, strict=True)
    return Stars.concatenate(groups), np.hstack(chances_by_part), np.hstack(weights_by_part)


def _taught_sums(
    model: LikelihoodRatio, faintness: Faintness, field: Field, weighted: Weighted
) -> tuple[Sums, Sums]:
    """Sum the taught weights, and those times faintness. The lightest add too little to matter."""
    grid = field.grid
    plain = faint = Sums.empty(grid)
    for stars, weights in weighted():
        rows = np.flatnonzero(weights > LEAST_RATIO)
        stars = stars[rows]
        x, y = field.projection.to_plane(stars.ra, stars.dec)
        scores = model.rescore(stars, weights[rows]).only(field.covers(x, y))
        pixels = grid.index(x, y)
        plain += Sums.of(grid, pixels, scores)
        faint += Sums.of(grid, pixels, replace(scores, weight=scores.weight * faintness.of(stars)))
    return plain, faint
