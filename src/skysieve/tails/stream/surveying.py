"""Surveying a stream's field: the footprint, and the growth that says which stars to learn from."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from skysieve.arrays import Bools
from skysieve.catalog.files import expand_paths
from skysieve.catalog.stars import Stars, read_stars
from skysieve.config.tails import TailsSettings
from skysieve.errors import InputError
from skysieve.sky.draws import position_draws
from skysieve.sky.frame import StreamFrame, angles_deg, unit_vectors
from skysieve.sky.projection import Projection
from skysieve.storage import PathLike
from skysieve.tails.counting import CountedSky, StarStream
from skysieve.tails.debris.prediction import Prediction
from skysieve.tails.field import Field
from skysieve.tails.sample import Sample, draw_sample
from skysieve.tails.stream.growing import FARTHEST_ACROSS_DEG, Grower
from skysieve.tails.stream.seeds import Seeds, find_seeds
from skysieve.tails.stream.sprouting import seeds_frame
from skysieve.tails.survey import map_grid, with_overdensities_masked

logger = logging.getLogger(__name__)

# The growth holds them in memory, at about 150 bytes each.
MOST_STARS = 8_000_000
# Fewer cannot describe a field in colour, magnitude and motion.
_LEAST_FIELD_STARS = 100
# A star this many errors nearer than twice the seeds' parallax is in the foreground.
_FOREGROUND_SIGMAS = 4.0
# A stream has no core, so its fine grid is only nominal.
_CORE_DEG = 0.1


def survey_stream(
    regions: Sequence[PathLike], settings: TailsSettings, seed: int
) -> tuple[Field, Sample, Prediction]:
    def stream() -> Iterator[Stars]:
        for stars in read_stars(regions):
            yield stars if settings.astrometry else replace(stars, extras={})

    assert settings.stream is not None
    seeds = find_seeds(expand_paths([settings.stream.members], "tails.stream.members")[0], regions)
    if not settings.astrometry:
        seeds = replace(seeds, stars=replace(seeds.stars, extras={}))
    grid, total = map_grid(stream, _middle(stream), on_cluster=False)
    sky = CountedSky.find(stream, grid, total, _CORE_DEG, settings.footprint).sky
    density = sky.counts.sum() / sky.coverage.sum() / grid.pixel_area_deg2
    field = Field(
        **vars(sky),
        candidate_radius_deg=0.0,
        field_radius_deg=0.0,
        cluster_radius_deg=0.0,
        field_density_deg2=float(density),
        has_cluster=False,
    )
    field = with_overdensities_masked(field, settings.footprint)
    for note in field.notes:
        logger.info("%s", note)
    others = draw_sample(stream(), field, seed).field
    others = others[~_among(others, seeds.stars)]
    if len(others) < _LEAST_FIELD_STARS:
        raise InputError(
            f"Only {len(others)} stars are left to describe the field, and {_LEAST_FIELD_STARS} "
            "are needed. Use a catalogue that is wider, and not cut to likely members."
        )
    vectors = unit_vectors(seeds.stars.ra, seeds.stars.dec)
    frame = seeds_frame(vectors, np.random.default_rng(seed))
    grown = Grower(_possible(stream, seeds, frame), others, seeds, frame, field, seed).grow()

    members = grown.members
    members = members[position_draws(members.ra, members.dec, seed, "member") < grown.weights]
    sample = Sample(members, others[~_among(others, members)], np.ones(len(members), bool))
    return field, sample, Prediction(sieve=grown.sieve, stream=grown)


def _among(stars: Stars, others: Stars) -> Bools:
    return np.isin(stars.ra + 1j * stars.dec, others.ra + 1j * others.dec)


def _middle(stream: StarStream) -> Projection:
    """Return the middle of the covered sky, however the stars crowd to one end of it."""
    cells = [np.unique(np.floor(s.ra) + 360 * np.floor(s.dec + 90)) for s in stream()]
    dec, ra = np.divmod(np.unique(np.concatenate(cells)), 360)
    total = unit_vectors(ra + 0.5, dec - 89.5) @ np.cos(np.radians(dec - 89.5))
    ra, dec = angles_deg(total / (np.linalg.norm(total) + 1e-9))
    return Projection(round(float(ra % 360), 2), round(float(dec), 2))


def _possible(stream: StarStream, seeds: Seeds, frame: StreamFrame) -> Stars:
    """Return the stars that could be members, in an order that the regions do not change."""
    parallaxes = seeds.stars.extra("parallax")
    known = parallaxes[np.isfinite(parallaxes)]
    nearest = 2 * max(float(np.quantile(known, 0.6)), 0.15) if len(known) else np.inf
    parts, count = [], 0
    for stars in stream():
        least = stars.extra("parallax") - _FOREGROUND_SIGMAS * stars.extra("parallax_error")
        along = np.abs(frame.from_sky(stars.ra, stars.dec)[1]) < FARTHEST_ACROSS_DEG
        parts.append(stars[along & ~(least > nearest) & ~_among(stars, seeds.stars)])
        if (count := count + len(parts[-1])) > MOST_STARS:
            raise InputError(
                f"Over {MOST_STARS:,} stars lie within {FARTHEST_ACROSS_DEG:g} deg of the seeds' "
                "line, which is the limit. Use a narrower strip, or tails.cuts.faint_mag."
            )
    stars = Stars.concatenate(parts)
    return stars[np.lexsort((stars.dec, stars.ra))]
