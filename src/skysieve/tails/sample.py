"""The stars that methods learn from: all near the cluster, and a random share of the field."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from skysieve.arrays import Bools
from skysieve.catalog.stars import Stars
from skysieve.errors import InputError
from skysieve.sky.draws import position_draws
from skysieve.storage import Record
from skysieve.tails.field import Field

# Four times the nearest 100,000 that the filters use, and still small in memory.
FIELD_STARS = 400_000
# Where motion sorts the stars. Fewer means that the file is already a list of members.
_LEAST_FIELD_STARS = 5


@dataclass(frozen=True)
class Sample(Record):
    """Both sets are in a seeded random order that does not depend on the regions."""

    near: Stars
    """Every star on the field's `core_coverage`."""
    field: Stars
    """Stars beyond the field radius, clear of other overdensities. Any first n are a fair draw."""
    picked: Bools | None = None
    """If motion sorts the stars, those of `near` that stand for members. `field` has none."""


def _shuffled(parts: list[Stars], seed: int) -> Stars:
    stars = Stars.concatenate(parts)
    draws = position_draws(stars.ra, stars.dec, seed, "sample")
    return stars[np.lexsort((stars.cut_mag, draws))]


def draw_sample(stream: Iterable[Stars], field: Field, seed: int) -> Sample:
    """Draw about FIELD_STARS field stars, or all of them in a smaller catalogue."""
    share = FIELD_STARS / field.counts.sum()
    reach = field.core_reach_deg
    near, far = [], []
    for stars in stream:
        close = stars[np.abs(stars.dec - field.grid.dec) < reach]
        x, y = field.projection.to_plane(close.ra, close.dec)
        near.append(close[field.core_grid.lookup(field.core_coverage, x, y) > 0])
        drawn = stars[position_draws(stars.ra, stars.dec, seed, "sample") < share]
        x, y = field.projection.to_plane(drawn.ra, drawn.dec)
        clear = ~field.grid.lookup(field.masked, x, y) & field.covers(x, y)
        far.append(drawn[clear & (np.hypot(x, y) > field.field_radius_deg)])
    sample = Sample(_shuffled(near, seed), _shuffled(far, seed))
    if not field.picked_by_motion:
        return sample
    others = sample.field[~_picked(sample.field, field, seed)]
    if len(others) < _LEAST_FIELD_STARS:
        raise InputError(
            f"Only {len(others)} stars beyond {field.field_radius_deg:g} deg move unlike the "
            "cluster, too few to describe the field. Use a catalogue that is wider, and not cut "
            "to likely members."
        )
    return Sample(sample.near, others, _picked(sample.near, field, seed))


def _picked(stars: Stars, field: Field, seed: int) -> Bools:
    """Draw members by their chances. A cut would favour the bright, whose motions are surer."""
    return position_draws(stars.ra, stars.dec, seed, "member") < field.rough_membership(stars)
