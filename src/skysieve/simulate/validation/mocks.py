"""Scenes for validation: a cluster, a sloping field, holes, a decoy and tails of any shape.

They have no dust, depth or catalogue to cut, so their populations' densities are exact.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.stars import Stars
from skysieve.config.tails import Cluster, SampleSettings
from skysieve.simulate.populations import FIELD, PAL5
from skysieve.simulate.stars.area import Area, HoleKind, Holes
from skysieve.simulate.stars.clusters import KingCluster, TrueTail
from skysieve.simulate.stars.conditions import PAL5_PLANE
from skysieve.simulate.stars.photometry import BANDS, R_BAND, Population
from skysieve.simulate.stars.scene import Layer, Scene, StarGroup
from skysieve.sky.projection import Projection
from skysieve.tails.field import Field
from skysieve.tails.sample import Sample, draw_sample
from skysieve.tails.survey import survey_field

# Within 0.13 deg of Pal 5, SDSS has about 950 members and 570 field stars.
FIELD_PER_DEG2 = 10_740.0
CLUSTER = KingCluster(core_radius_arcmin=3.6, tidal_radius_arcmin=10.0, stars=970)
CENTRE = Cluster(ra=PAL5_PLANE.ra, dec=PAL5_PLANE.dec)
# Red and blue stars, parted at g - r = 1, slope in different directions. A few of each branch
# cross that line, so this slope gives the colours at least the contrast of two pure slopes of 4%.
_SLOPE_PER_DEG = 0.047
_RED_AND_BLUE = [
    Population(tuple(each for each in FIELD.branches if (each.knots[-1][3] > 1) == red))
    for red in (True, False)
]
# Holes and the decoy keep this far from the cluster, and within this share of each side.
_CLEARANCE_DEG, _INNER_SHARE = 0.9, 0.9


def as_stars(mags: Floats, ra: Floats, dec: Floats) -> Stars:
    return Stars(BANDS, ra, dec, mags, mags[:, R_BAND], np.full(len(ra), np.nan, np.float32))


def _sloping_field(area: Area, per_deg2: float, rng: np.random.Generator) -> list[Layer]:
    x, y = PAL5_PLANE.to_plane(*area.centres(*np.indices(area.shape, sparse=True)))
    return [
        Layer(
            "field",
            stars,
            per_deg2 * stars.total / FIELD.total,
            np.exp(_SLOPE_PER_DEG * (np.sin(angle) * x + np.cos(angle) * y)),
        )
        for stars, angle in zip(_RED_AND_BLUE, rng.uniform(0, 2 * np.pi, 2), strict=True)
    ]


def _holes(inner: Area, field_deg2: float, rng: np.random.Generator) -> Holes:
    """On average, one for each whole 10 square degrees, after those near the cluster are lost."""
    clear_share = 1 - np.pi * _CLEARANCE_DEG**2 / (_INNER_SHARE**2 * max(field_deg2, 10))
    circles, boxes = rng.poisson(field_deg2 // 10 / clear_share * np.array([0.6, 0.4]))
    bright_stars = HoleKind(circles, _CLEARANCE_DEG, lambda n: rng.uniform(0.04, 0.25, n))
    lost_frames = HoleKind(boxes, _CLEARANCE_DEG, lambda n: rng.uniform(0.11, 0.63, n))
    return Holes.draw(inner, PAL5_PLANE, bright_stars, lost_frames, rng)


def _decoy(inner: Area, population: Population, rng: np.random.Generator) -> StarGroup:
    ra, dec = inner.places(1000, PAL5_PLANE, _CLEARANCE_DEG, rng)
    core = rng.uniform(1.5, 5)
    shape = KingCluster(core, 4 * core, 60 * 50 ** rng.random())
    return StarGroup("decoy", population, shape, Projection(ra[0], dec[0]))


def mock_scene(
    rng: np.random.Generator,
    size_deg: tuple[float, float],
    tails: Sequence[TrueTail] = (),
    population: Population = PAL5,
    field_per_deg2: float = FIELD_PER_DEG2,
    decoy: bool = True,
    centre: Cluster = CENTRE,
    tail_population: Population | None = None,
) -> Scene:
    """The decoy is a second cluster of the same population, with 60 to 3,000 stars."""
    width, height = size_deg
    area = Area.around(PAL5_PLANE, width, height)
    inner = Area.around(PAL5_PLANE, _INNER_SHARE * width, _INNER_SHARE * height)
    groups = [StarGroup("cluster", population, CLUSTER, PAL5_PLANE)]
    lost = tail_population or population
    groups += [StarGroup("tail", lost, tail, PAL5_PLANE) for tail in tails]
    if decoy:
        groups.append(_decoy(inner, population, rng))
    return Scene(
        area,
        PAL5_PLANE,
        ("field", "cluster", "tail", "decoy"),
        groups,
        _sloping_field(area, field_per_deg2, rng),
        area.contains,
        _holes(inner, width * height, rng),
        moved_to=None if centre == CENTRE else Projection(centre.ra, centre.dec),
    )


def mock_stars(rng: np.random.Generator, *scene: Any, **options: Any) -> Stars:
    """Draw the stars of `mock_scene`, which takes the same arguments."""
    sources = mock_scene(rng, *scene, **options).draw(rng)
    return as_stars(sources.mags, sources.ra, sources.dec)


def survey(
    stars: Stars, seed: int, centre: Cluster = CENTRE, radii: SampleSettings | None = None
) -> tuple[Field, Sample]:
    field = survey_field(lambda: [stars], centre, radii)
    return field, draw_sample([stars], field, seed)
