"""Draws the simulated survey's sources, and measures them as SDSS would."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any, Self

import numpy as np

from skysieve.arrays import Bools, Floats, Ints
from skysieve.simulate.populations import FIELD, M13, PAL5
from skysieve.simulate.stars.clusters import M5_CLUSTER, PAL5_CLUSTER, TAILS, KingCluster
from skysieve.simulate.stars.conditions import (
    M5_PLANE,
    PAL5_PLANE,
    PIXEL_DEC,
    PIXEL_DEG,
    PIXEL_RA,
    Conditions,
    pixel_of,
)
from skysieve.simulate.stars.photometry import (
    BANDS,
    ERROR_DEX_PER_MAG,
    EXTINCTION,
    R_BAND,
    R_RANGE,
    Branch,
    Population,
    magnitude_errors,
)
from skysieve.sky.projection import Projection

FIELD_KINDS = ("disc", "halo", "quasar", "compact galaxy")
COMPONENTS = (
    *FIELD_KINDS,
    "sagittarius",
    "galaxy",
    "m5",
    "cluster",
    *(f"{tail.name} tail" for tail in TAILS),
)
MISSING = -9999.0
_MISSING_SHARE = np.array([0.002, 0.0004, 0.0001, 0.0002, 0.001])

POINT_SOURCE_LIMIT = 0.05
_STAR, _GALAXY = 6, 3
_PIPELINE_GALAXY_LIMIT = 0.145  # SDSS types a source by its PSF minus model magnitude.
_FULL_RANGE = (13.0, 23.2)
# With _GALAXIES_PER_DEG2, this gives the totals of Zou et al.: 7.4 million stars, 7.9 galaxies.
_FAINT_RISE_PER_MAG = 1.1
# Tails lose the cluster's lightest stars first, and the core keeps the heaviest.
_TAIL_TILT_PER_MAG = 0.12
_RADIUS_MAGNITUDE_CORRELATION = 0.1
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


def _completeness(r: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp((r - 22.75) / 0.3)))


def _shape_noise(r: Floats) -> Floats:
    """Return the scatter of a point source's PSF minus exponential magnitude."""
    return np.asarray(0.008 + 0.028 * np.exp(0.75 * (r - 22)))


def _losses(r: Floats) -> Floats:
    """Return how many sources there are for each that is detected and passes as a point."""
    fitted = np.minimum(r, R_RANGE[1])
    passing = np.vectorize(NormalDist().cdf)(POINT_SOURCE_LIMIT / _shape_noise(fitted))
    return np.asarray(np.exp(_FAINT_RISE_PER_MAG * (r - fitted)) / passing / _completeness(fitted))


@dataclass(frozen=True)
class Sources:
    """Before the survey loses any. Magnitudes are dereddened and already have their errors."""

    ra: Floats
    dec: Floats
    mags: Floats
    component: Ints

    def __len__(self) -> int:
        return len(self.ra)

    def __getitem__(self, rows: Ints) -> Self:
        return type(self)(*(array.take(rows, axis=0) for array in vars(self).values()))

    def where(self, keep: Bools) -> Self:
        return self[np.flatnonzero(keep)]

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def _noise(shallower_mag: Floats) -> Floats:
    return np.asarray(10 ** (ERROR_DEX_PER_MAG * shallower_mag))


def _draw(
    component: str,
    population: Population,
    position: tuple[Floats, Floats],
    conditions: Conditions,
    rng: np.random.Generator,
) -> Sources:
    count = len(position[0])
    mags = population.sample(count, rng, _noise(conditions.shallower_mag[pixel_of(*position)]))
    return Sources(*position, mags, np.full(count, COMPONENTS.index(component), np.int8))


@dataclass(frozen=True)
class Layer:
    """Sources that are spread over the whole sky."""

    component: str
    population: Population
    per_deg2: float
    follows: str
    """The image in `Conditions.density` that modulates them."""

    def draw(
        self, rows: Ints, columns: Ints, conditions: Conditions, rng: np.random.Generator
    ) -> Sources:
        """Fill the given pixels."""
        ra, dec = PIXEL_RA[0, columns], PIXEL_DEC[rows, 0]
        area = PIXEL_DEG**2 * np.cos(np.radians(dec))
        counts = rng.poisson(self.per_deg2 * area * conditions.density[self.follows][rows, columns])
        ra, dec = (
            np.repeat(centre, counts) + PIXEL_DEG * (rng.random(counts.sum()) - 0.5)
            for centre in (ra, dec)
        )
        return _draw(self.component, self.population, (ra, dec), conditions, rng)


def field_layers(density: float, galaxies: float) -> Iterator[Layer]:
    def thinned(r: Floats) -> Floats:
        return np.where((r > R_RANGE[0]) & (r < R_RANGE[1]), 1, galaxies)

    for kind in FIELD_KINDS:
        stars = FIELD.only(kind).between(*_FULL_RANGE).reweighted(_losses).reweighted(thinned)
        yield Layer(kind, stars, density * stars.total, kind)
    debris = PAL5.only("sequence").farther(_SAGITTARIUS_BEHIND_MAG)
    unseen = debris.reweighted(_losses)
    per_deg2 = density * _SAGITTARIUS_PER_DEG2 * unseen.total / debris.total
    yield Layer("sagittarius", unseen, per_deg2, "sagittarius")
    yield Layer("galaxy", _GALAXIES, density * galaxies * _GALAXIES_PER_DEG2, "compact galaxy")


def _before_losses(
    population: Population, stars: float, rng: np.random.Generator
) -> tuple[Population, int]:
    """Return what to draw from and how many, for `stars` of `population` to pass the cuts."""
    unseen = population.reweighted(_losses)
    return unseen, rng.poisson(stars * unseen.total / population.total)


def _draw_cluster(
    component: str,
    cluster: KingCluster,
    plane: Projection,
    population: Population,
    density: float,
    conditions: Conditions,
    rng: np.random.Generator,
) -> Sources:
    population, count = _before_losses(population, density * cluster.stars, rng)
    x, y = cluster.offsets_deg(count, rng)
    stars = _draw(component, population, plane.to_sky(x, y), conditions, rng)
    # Pairing by correlated ranks segregates masses, and changes neither profile nor magnitudes.
    first, second = rng.standard_normal((2, count))
    second = _RADIUS_MAGNITUDE_CORRELATION * first + second
    mags = np.empty_like(stars.mags)
    by_radius, by_magnitude = np.argsort(np.hypot(x, y)), np.argsort(stars.mags[:, R_BAND])
    ranks = (np.argsort(np.argsort(each)) for each in (first, second))
    mags[by_radius[next(ranks)]] = stars.mags[by_magnitude[next(ranks)]]
    return replace(stars, mags=mags)


def draw_cluster_stars(
    density: float, tail_strength: float, conditions: Conditions, rng: np.random.Generator
) -> Sources:
    """Draw Pal 5, M5 and the tails, over the whole sky."""
    parts = [
        _draw_cluster("cluster", PAL5_CLUSTER, PAL5_PLANE, PAL5, density, conditions, rng),
        _draw_cluster("m5", M5_CLUSTER, M5_PLANE, M13, density, conditions, rng),
    ]
    escaped = PAL5.reweighted(lambda r: np.exp(_TAIL_TILT_PER_MAG * (r - R_RANGE[1])))
    for tail in TAILS:
        population, count = _before_losses(escaped, density * tail_strength * tail.stars, rng)
        x, y, along = tail.offsets_deg(count, rng)
        stars = _draw(f"{tail.name} tail", population, PAL5_PLANE.to_sky(x, y), conditions, rng)
        farther = (tail.fainter_mag_per_deg * along[:, np.newaxis]).astype(np.float32)
        parts.append(replace(stars, mags=stars.mags + farther))
    return Sources.concatenate(parts)


def detected(sources: Sources, conditions: Conditions, rng: np.random.Generator) -> Bools:
    r = sources.mags[:, R_BAND] + conditions.shallower_mag[pixel_of(sources.ra, sources.dec)]
    found = rng.random(len(sources), np.float32) < _completeness(r)
    return found & conditions.covers(sources.ra, sources.dec)


def measure(sources: Sources, conditions: Conditions, rng: np.random.Generator) -> dict[str, Any]:
    """Return SkyServer's columns, other than the identifier and the position."""
    count, pixel = len(sources), pixel_of(sources.ra, sources.dec)
    ebv, shallower = conditions.ebv[pixel], conditions.shallower_mag[pixel]
    mags = sources.mags.T + EXTINCTION[:, np.newaxis] * (ebv + conditions.ebv_error[pixel])
    errors = np.ascontiguousarray(magnitude_errors(sources.mags + shallower[:, np.newaxis]).T)

    r = sources.mags[:, R_BAND]
    extent = _shape_noise(r + shallower) * rng.standard_normal(count, np.float32)
    resolved = np.flatnonzero(sources.component == COMPONENTS.index("galaxy"))
    typical = 0.4 * np.exp(0.22 * (22 - np.maximum(r[resolved], 16)))
    extent[resolved] += POINT_SOURCE_LIMIT + typical * rng.gamma(2.5, 0.4, len(resolved))
    exp_mag = mags[R_BAND] - extent

    for band, share in enumerate(_MISSING_SHARE):
        lost = rng.integers(count, size=rng.binomial(count, share))
        mags[band, lost] = errors[band, lost] = MISSING
    return {
        "type": np.where(extent > _PIPELINE_GALAXY_LIMIT, _GALAXY, _STAR).astype(np.int16),
        **{f"psfMag_{band}": column for band, column in zip(BANDS, mags, strict=True)},
        **{f"psfMagErr_{band}": column for band, column in zip(BANDS, errors, strict=True)},
        "expMag_r": exp_mag,
        **{f"extinction_{band}": ebv * each for band, each in zip(BANDS, EXTINCTION, strict=True)},
    }
