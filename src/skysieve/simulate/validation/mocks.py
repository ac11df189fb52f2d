"""Quick fields from the simulator's parts: a cluster, a sloping field, holes, a decoy and tails.

Unlike the survey, they have even tails of any shape, and no dust, depth or catalogue to cut.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.stars import Stars
from skysieve.config.tails import Cluster, SampleSettings
from skysieve.simulate.populations import FIELD, PAL5
from skysieve.simulate.stars.clusters import KingCluster
from skysieve.simulate.stars.holes import Holes
from skysieve.simulate.stars.photometry import BANDS, R_BAND, Population
from skysieve.sky.projection import Projection
from skysieve.sky.track import Track
from skysieve.tails.field import Field
from skysieve.tails.sample import Sample, draw_sample
from skysieve.tails.survey import survey_field

# Within 0.13 deg of Pal 5, SDSS has about 950 members and 570 field stars.
FIELD_PER_DEG2 = 10_740.0
CLUSTER = KingCluster(core_radius_arcmin=3.6, tidal_radius_arcmin=10.0, stars=970)
CENTRE = Cluster(ra=229.022, dec=-0.112)
_POOL_STARS = 1_000_000
_RED = 1.0


@dataclass(frozen=True)
class MockTail:
    track: Track
    per_deg: float
    width_deg: float


def as_stars(mags: Floats, ra: Floats, dec: Floats) -> Stars:
    return Stars(BANDS, ra, dec, mags, mags[:, R_BAND], np.full(len(ra), np.nan, np.float32))


@cache
def _field_pool() -> Floats:
    return FIELD.sample(_POOL_STARS, np.random.default_rng(0))


def _sloping_field(
    size_deg: tuple[float, float], per_deg2: float, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Red disc stars and blue halo stars slope in different directions, by 4% per degree."""
    slopes = 0.04 * np.exp(1j * rng.uniform(0, 2 * np.pi, 2))
    ceiling = np.exp(0.04 * np.hypot(*size_deg) / 2)
    count = rng.poisson(per_deg2 * ceiling * np.prod(size_deg))
    x, y = (rng.uniform(-side / 2, side / 2, count) for side in size_deg)
    mags = _field_pool()[rng.integers(_POOL_STARS, size=count)]
    slope = slopes[(mags[:, 1] - mags[:, 2] > _RED).astype(int)]
    keep = rng.random(count) * ceiling < np.exp(slope.real * x + slope.imag * y)
    return x[keep], y[keep], mags[keep]


def _place(size_deg: tuple[float, float], clearance_deg: float, rng: np.random.Generator) -> Floats:
    while True:
        place = rng.uniform(-0.45, 0.45, 2) * size_deg
        if np.hypot(*place) > clearance_deg:
            return np.asarray(place)


def _draw_holes(size_deg: tuple[float, float], rng: np.random.Generator) -> Holes:
    circles, boxes = [], []
    for _ in range(int(np.prod(size_deg) / 10)):
        x, y = _place(size_deg, 0.9, rng)
        if rng.random() < 0.6:
            circles.append((x, y, rng.uniform(0.04, 0.25)))
        else:
            half_length = rng.uniform(0.1, 0.6)
            boxes.append((x - half_length, x + half_length, y - 0.11, y + 0.11))
    return Holes(np.array(circles), np.array(boxes))


def mock_stars(
    rng: np.random.Generator,
    size_deg: tuple[float, float],
    tails: Sequence[MockTail] = (),
    population: Population = PAL5,
    field_per_deg2: float = FIELD_PER_DEG2,
    decoy: bool = True,
    centre: Cluster = CENTRE,
) -> Stars:
    """The decoy is a second cluster of the same population, with 60 to 3,000 stars."""
    places = [CLUSTER.offsets_deg(rng.poisson(CLUSTER.stars), rng)]
    places += [tail.track.scatter(0, tail.per_deg, tail.width_deg, rng) for tail in tails]
    if decoy:
        core = rng.uniform(1.5, 5)
        other = KingCluster(core, 4 * core, 60 * 50 ** rng.random())
        x0, y0 = _place(size_deg, 0.9, rng)
        dx, dy = other.offsets_deg(round(other.stars), rng)
        places.append((x0 + dx, y0 + dy))
    parts = [(x, y, population.sample(len(x), rng)) for x, y in places]
    parts.append(_sloping_field(size_deg, field_per_deg2, rng))
    x, y, mags = map(np.concatenate, zip(*parts, strict=True))

    keep = (np.abs(x) < size_deg[0] / 2) & (np.abs(y) < size_deg[1] / 2)
    keep &= _draw_holes(size_deg, rng).spare(x, y)
    return as_stars(mags[keep], *Projection(centre.ra, centre.dec).to_sky(x[keep], y[keep]))


def survey(
    stars: Stars, seed: int, centre: Cluster = CENTRE, radii: SampleSettings | None = None
) -> tuple[Field, Sample]:
    field = survey_field(lambda: [stars], centre, radii)
    return field, draw_sample([stars], field, seed)
