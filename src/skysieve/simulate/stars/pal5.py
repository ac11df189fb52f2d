"""The scene of the built-in survey: Palomar 5 and its tails, M5, the Galaxy, and galaxies."""

from collections.abc import Iterator

import numpy as np

from skysieve.arrays import Floats
from skysieve.config.simulation import SimulatedStars
from skysieve.simulate.populations import FIELD, M13, PAL5
from skysieve.simulate.stars.clusters import M5_CLUSTER, PAL5_CLUSTER, TAILS
from skysieve.simulate.stars.conditions import AREA, M5_PLANE, PAL5_PLANE, Conditions
from skysieve.simulate.stars.measurement import losses
from skysieve.simulate.stars.photometry import R_RANGE, Branch, Population
from skysieve.simulate.stars.scene import Layer, Scene, StarGroup
from skysieve.sky.projection import Projection

_FIELD_KINDS = ("disc", "halo", "quasar", "compact galaxy")
_TAIL_NAMES = tuple(f"{tail.name} tail" for tail in TAILS)
_COMPONENTS = (*_FIELD_KINDS, "sagittarius", "galaxy", "m5", "cluster", *_TAIL_NAMES)
_FULL_RANGE = (13.0, 23.2)
# Tails lose the cluster's lightest stars first, and the core keeps the heaviest.
_TAIL_TILT_PER_MAG = 0.12
_SEGREGATION = 0.1
_SAGITTARIUS_PER_DEG2 = 150
_SAGITTARIUS_BEHIND_MAG = 1.6

_GALAXIES_PER_DEG2 = 22_500
_GALAXIES = Population(
    (
        Branch(
            "galaxy",
            (
                (13, 1, 1.7, 0.75, 0.38, 0.28),
                (17, 60, 1.7, 0.85, 0.40, 0.30),
                (19, 500, 1.6, 1.05, 0.43, 0.30),
                (21, 2700, 1.2, 1.15, 0.50, 0.30),
                (22, 4500, 0.8, 1.00, 0.50, 0.30),
                (23.2, 1200, 0.5, 0.70, 0.50, 0.30),
            ),
            (0.25, 0.3, 0.12, 0.06),
            (0.3, 0.15, 0.1, 0.1),
        ),
    ),
    _FULL_RANGE,
)


def pal5_scene(settings: SimulatedStars, conditions: Conditions, passes: int) -> Scene:
    """Return the sources before the survey loses any. The field is for one of `passes` draws."""
    return Scene(
        AREA,
        PAL5_PLANE,
        _COMPONENTS,
        list(_groups(settings.density, settings.tail_strength)),
        list(_layers(settings.density / passes, settings.galaxies, conditions.density)),
        conditions.scanned,
        conditions.holes,
        moved_to=Projection(*settings.moved_to) if settings.moved_to else None,
        shallower_mag=conditions.shallower_mag,
        segregation=_SEGREGATION,
    )


def _before_losses(population: Population) -> tuple[Population, float]:
    """Return what to draw from, and how many for each star of `population` that passes the cuts."""
    unseen = population.reweighted(losses)
    return unseen, unseen.total / population.total


def _groups(density: float, tail_strength: float) -> Iterator[StarGroup]:
    stars, surplus = _before_losses(PAL5)
    yield StarGroup("cluster", stars, PAL5_CLUSTER, PAL5_PLANE, density * surplus)
    stars, surplus = _before_losses(M13)
    yield StarGroup("m5", stars, M5_CLUSTER, M5_PLANE, density * surplus)
    stars, surplus = _before_losses(
        PAL5.reweighted(lambda r: np.exp(_TAIL_TILT_PER_MAG * (r - R_RANGE[1])))
    )
    for name, tail in zip(_TAIL_NAMES, TAILS, strict=True):
        yield StarGroup(name, stars, tail, PAL5_PLANE, density * tail_strength * surplus)


def _layers(density: float, galaxies: float, images: dict[str, Floats]) -> Iterator[Layer]:
    def thinned(r: Floats) -> Floats:
        return np.where((r > R_RANGE[0]) & (r < R_RANGE[1]), 1, galaxies)

    for kind in _FIELD_KINDS:
        stars = FIELD.only(kind).between(*_FULL_RANGE).reweighted(losses).reweighted(thinned)
        yield Layer(kind, stars, density * stars.total, images[kind])
    debris, surplus = _before_losses(PAL5.only("sequence").farther(_SAGITTARIUS_BEHIND_MAG))
    per_deg2 = density * _SAGITTARIUS_PER_DEG2 * surplus
    yield Layer("sagittarius", debris, per_deg2, images["sagittarius"])
    per_deg2 = density * galaxies * _GALAXIES_PER_DEG2
    yield Layer("galaxy", _GALAXIES, per_deg2, images["compact galaxy"])
