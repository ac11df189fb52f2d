"""The star counts that a King profile is fitted to: their annuli, and their centre."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.optimize import minimize

from skysieve.arrays import Floats
from skysieve.catalog.stars import Stars
from skysieve.tails.field import Field
from skysieve.tails.king.fit import Annuli
from skysieve.tails.king_result import KingModel

# The profile is steep, so the model is averaged over an annulus and not read at its middle.
_RINGS_PER_ANNULUS = 4
# The likelihood copes with nearly empty annuli, so thin ones cost only time.
_DERIVED_ANNULI = 36
# Far enough to fix the background and the tails. Farther out, the field's gradients would enter.
_OUTER_CLUSTER_RADII = 8
# The annuli stop growing thinner within the radius that holds this many stars.
_CENTRAL_STARS = 200
# Twice the log of the likelihood ratio that two more parameters reach by chance at 3 sigma.
_CENTRE_GAIN = 11.8
# East of north. Sectors of 10 deg blur an ellipse by 0.5%.
SECTOR_ANGLES = np.radians(np.arange(5, 360, 10))


@dataclass(frozen=True)
class Counted:
    """The stars on usable sky. Offsets are in arcminutes from the centre of `field.core_grid`."""

    field: Field
    x: Floats
    y: Floats
    mag: Floats
    membership: Floats | None = None
    """Each star's chance of belonging to the cluster itself, if that has been worked out."""

    @classmethod
    def of(cls, stars: Stars, field: Field, membership: Floats | None = None) -> Self:
        field = field.without_masked_core()
        x, y = field.projection.to_plane(stars.ra, stars.dec)
        keep = field.core_grid.lookup(field.core_coverage, x, y) > 0
        chances = None if membership is None else membership[keep]
        return cls(field, 60 * x[keep], 60 * y[keep], stars.cut_mag[keep], chances)

    @cached_property
    def radius(self) -> Floats:
        return np.hypot(self.x, self.y)

    @property
    def pixel_arcmin(self) -> float:
        return 60 * self.field.core_grid.pixel_deg

    @cached_property
    def reach_arcmin(self) -> float:
        """How far out annuli can be measured."""
        grid = self.field.core_grid
        whole = min(grid.west, grid.south, grid.columns - grid.west, grid.rows - grid.south) - 1
        covered = 60 * grid.radii_deg()[self.field.core_coverage > 0].max(initial=grid.pixel_deg)
        return min(whole * self.pixel_arcmin, float(covered))

    @cached_property
    def _sky_within(self) -> tuple[Floats, Floats]:
        """The whole and the covered area within radii half a pixel apart."""
        edges = np.arange(0, self.reach_arcmin + self.pixel_arcmin, self.pixel_arcmin / 2)
        return np.pi * edges**2, np.r_[0, 3600 * self.field.annulus_areas_deg2(edges / 60).cumsum()]

    def areas(self, edges: Floats) -> Floats:
        """Return the usable square arcminutes between each pair of radii."""
        return np.asarray(np.diff(np.interp(np.pi * edges**2, *self._sky_within)))

    def derived_edges(self) -> Floats:
        """Annuli that are much thinner than anything the profile can resolve."""
        size = 60 * self.field.cluster_radius_deg
        outer = min(self.reach_arcmin, _OUTER_CLUSTER_RADII * size)
        central = np.sort(self.radius)[:_CENTRAL_STARS].max(initial=outer / 200)
        scale = min(size / 5, outer / 5, central)
        return scale * np.sinh(np.linspace(0, np.arcsinh(outer / scale), _DERIVED_ANNULI + 1))

    def annuli(self, edges: Floats, mags: tuple[float, float] = (-np.inf, np.inf)) -> Annuli:
        """Count the stars between two magnitudes, in those annuli that have any sky."""
        edges = np.minimum(edges, self.reach_arcmin)
        steps = np.arange((len(edges) - 1) * _RINGS_PER_ANNULUS + 1) / _RINGS_PER_ANNULUS
        rings = np.interp(steps, np.arange(len(edges)), edges)
        radius = self.radius[(self.mag > mags[0]) & (self.mag <= mags[1])]
        annuli = Annuli(
            np.c_[edges[:-1], edges[1:]],
            np.histogram(radius, edges)[0].astype(float),
            np.sqrt((rings[1:] ** 2 + rings[:-1] ** 2) / 2).reshape(-1, _RINGS_PER_ANNULUS),
            self.areas(rings).reshape(-1, _RINGS_PER_ANNULUS),
            np.zeros(len(edges) - 1, int),
            np.ones(len(edges) - 1),
        )
        # A sliver's area is mostly the error of the footprint's outline.
        return annuli[annuli.areas > 0.05 * np.pi * np.diff(edges**2)]

    def sectors(self, annuli: Annuli) -> tuple[Floats, Floats]:
        """Return the stars in each of `SECTOR_ANGLES` of each annulus, and the covered shares."""
        count = len(SECTOR_ANGLES)
        ring = np.searchsorted(annuli.edges[:, 0], self.radius, side="right") - 1
        inside = (ring >= 0) & (self.radius < annuli.edges[ring, 1])
        sector = np.floor(np.arctan2(self.x, self.y) / (2 * np.pi) * count).astype(int) % count
        stars = np.bincount((ring * count + sector)[inside], minlength=len(annuli) * count)
        angles = SECTOR_ANGLES[:, np.newaxis] + np.linspace(-0.8, 0.8, 5) * np.pi / count
        radii = annuli.ring_radii[:, np.newaxis, np.newaxis, :] / 60
        x, y = (radii * turn(angles)[..., np.newaxis] for turn in (np.sin, np.cos))
        sky = self.field.core_grid.lookup(self.field.core_coverage, x, y).mean(axis=(2, 3))
        # A star can lie on sky too small for these few points to hit.
        return stars.reshape(-1, count) * (sky > 0.1), sky * (sky > 0.1)

    def shifted(self, east_pixels: int, north_pixels: int) -> Self:
        """Return the same stars about another centre."""
        grid = self.field.core_grid
        grid = replace(grid, west=grid.west + east_pixels, south=grid.south + north_pixels)
        return replace(
            self,
            field=replace(self.field, core_grid=grid),
            x=self.x - east_pixels * self.pixel_arcmin,
            y=self.y - north_pixels * self.pixel_arcmin,
        )


def better_centre(counted: Counted, model: KingModel) -> tuple[int, int]:
    """Return the whole pixels east and north to the stars' own centre, if clearly better."""
    grid, reach = counted.field.core_grid, min(model.tidal_radius, 8 * model.core_radius)
    sky = (60 * grid.radii_deg() < reach) & (counted.field.core_coverage > 0)
    sky_x, sky_y = (60 * axis[sky] for axis in np.broadcast_arrays(*grid.centres()))
    inside = grid.lookup(sky, counted.x / 60, counted.y / 60)
    x, y = counted.x[inside], counted.y[inside]

    def cost(centre: Floats) -> float:
        at_stars = model.density(np.hypot(x - centre[0], y - centre[1])) + 1e-9
        total = model.density(np.hypot(sky_x - centre[0], sky_y - centre[1])).sum()
        return float(2 * (total * counted.pixel_arcmin**2 - np.log(at_stars).sum()))

    options = {"initial_simplex": model.core_radius / 4 * np.eye(3, 2, -1), "fatol": 0.05}
    options["xatol"] = counted.pixel_arcmin / 4
    best = minimize(cost, np.zeros(2), method="Nelder-Mead", options=options)
    if cost(np.zeros(2)) - best.fun < _CENTRE_GAIN:
        return 0, 0
    east, north = np.round(best.x / counted.pixel_arcmin)
    return int(east), int(north)
