"""What is on a simulated sky, and the drawing of its sources.

A scene is laid out near the equator, and its sources are then rotated to wherever they are wanted.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skysieve.arrays import Bools, Floats, Ints
from skysieve.simulate.stars.area import PIXEL_DEG, Area, Holes
from skysieve.simulate.stars.clusters import KingCluster, TrueTail
from skysieve.simulate.stars.photometry import ERROR_DEX_PER_MAG, R_BAND, Population
from skysieve.sky.projection import Projection


@dataclass(frozen=True)
class Sources:
    """Magnitudes are dereddened and already have their errors."""

    ra: Floats
    dec: Floats
    mags: Floats
    component: Ints
    """Indices into the scene's `components`."""

    def __len__(self) -> int:
        return len(self.ra)

    def __getitem__(self, rows: Ints) -> Self:
        return type(self)(*(array.take(rows, axis=0) for array in vars(self).values()))

    def where(self, keep: Bools) -> Self:
        return self[np.flatnonzero(keep)]

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


@dataclass(frozen=True)
class StarGroup:
    """A cluster or a tail."""

    component: str
    population: Population
    shape: KingCluster | TrueTail
    plane: Projection
    """The shape's offsets are in this plane."""
    richness: float = 1.0
    """Multiplies the shape's number of stars."""


@dataclass(frozen=True)
class Layer:
    """Sources that are spread over the whole area."""

    component: str
    population: Population
    per_deg2: float
    relative_density: Floats
    """An image of the area, which multiplies `per_deg2`."""


@dataclass(frozen=True)
class Scene:
    area: Area
    plane: Projection
    """The plane about the main cluster, before any move."""
    components: tuple[str, ...]
    groups: Sequence[StarGroup]
    layers: Sequence[Layer]
    outline: Callable[[Floats, Floats], Bools]
    """Whether each RA and Dec was observed, holes aside."""
    holes: Holes
    moved_to: Projection | None = None
    shallower_mag: Floats | None = None
    """An image of the depth lost, which scales the errors. Without it, each population's
    `log_density` is exact everywhere."""
    segregation: float = 0.0
    """About the correlation of a cluster star's radius with its magnitude."""

    def draw(self, rng: np.random.Generator) -> Sources:
        """Draw every source that is covered, at once, and move them."""
        rows, columns = np.indices(self.area.shape).reshape(2, -1)
        sources = Sources.concatenate([self.draw_groups(rng), *self.draw_field(rows, columns, rng)])
        sources = sources.where(self.covers(sources.ra, sources.dec))
        ra, dec = self.moved(sources.ra, sources.dec)
        return replace(sources, ra=ra, dec=dec)

    def draw_groups(self, rng: np.random.Generator) -> Sources:
        """Draw the clusters and tails, covered or not."""
        return Sources.concatenate([self._draw_group(group, rng) for group in self.groups])

    def draw_field(self, rows: Ints, columns: Ints, rng: np.random.Generator) -> list[Sources]:
        """Fill the given pixels with each layer, covered or not."""
        centres, parts = self.area.centres(rows, columns), []
        pixel_deg2 = PIXEL_DEG**2 * np.cos(np.radians(centres[1]))
        for layer in self.layers:
            counts = rng.poisson(
                layer.per_deg2 * pixel_deg2 * layer.relative_density[rows, columns]
            )
            ra, dec = (
                np.repeat(centre, counts) + PIXEL_DEG * (rng.random(counts.sum()) - 0.5)
                for centre in centres
            )
            parts.append(self._sources_at(ra, dec, layer, rng))
        return parts

    def covers(self, ra: Floats, dec: Floats) -> Bools:
        """Whether each point, before any move, is within the outline and outside every hole."""
        inside = self.outline(ra, dec)
        return inside & self.holes.spare(ra, dec) if inside.any() else inside

    def moved(self, ra: Floats, dec: Floats) -> tuple[Floats, Floats]:
        # Two azimuthal planes differ only by a rigid rotation of the sphere.
        return self.moved_to.to_sky(*self.plane.to_plane(ra, dec)) if self.moved_to else (ra, dec)

    def _draw_group(self, group: StarGroup, rng: np.random.Generator) -> Sources:
        shape = group.shape
        count = rng.poisson(group.richness * shape.stars)
        if isinstance(shape, TrueTail):
            x, y, along = shape.offsets_deg(count, rng)
            stars = self._sources_at(*group.plane.to_sky(x, y), group, rng)
            farther = (shape.fainter_mag_per_deg * along[:, np.newaxis]).astype(np.float32)
            return replace(stars, mags=stars.mags + farther)
        x, y = shape.offsets_deg(count, rng)
        stars = self._sources_at(*group.plane.to_sky(x, y), group, rng)
        return replace(stars, mags=_segregated(stars.mags, np.hypot(x, y), self.segregation, rng))

    def _sources_at(
        self, ra: Floats, dec: Floats, kind: StarGroup | Layer, rng: np.random.Generator
    ) -> Sources:
        noise = None
        if self.shallower_mag is not None:
            noise = 10 ** (ERROR_DEX_PER_MAG * self.shallower_mag[self.area.pixel_of(ra, dec)])
        component = np.full(len(ra), self.components.index(kind.component), np.int8)
        return Sources(ra, dec, kind.population.sample(len(ra), rng, noise), component)


def _segregated(
    mags: Floats, radii: Floats, correlation: float, rng: np.random.Generator
) -> Floats:
    """Pair magnitudes with radii by correlated ranks, which changes the distribution of neither."""
    first, second = rng.standard_normal((2, len(radii)))
    mag_rank, radius_rank = (
        np.argsort(np.argsort(each)) for each in (first, correlation * first + second)
    )
    paired = np.empty_like(mags)
    paired[np.argsort(radii)[radius_rank]] = mags[np.argsort(mags[:, R_BAND])[mag_rank]]
    return paired
