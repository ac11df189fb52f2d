"""The star counts that a King profile is fitted to: annuli, the centre, and crowding."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import minimize

from skysieve.arrays import Floats
from skysieve.catalog.stars import Stars
from skysieve.tails.field import Field
from skysieve.tails.king.fit import Annuli, deviance_residuals
from skysieve.tails.king_result import KingModel

# The profile is steep, so the model is averaged over an annulus and not read at its middle.
_RINGS_PER_ANNULUS = 4
# The likelihood copes with nearly empty annuli, so thin ones cost only time.
_DERIVED_ANNULI = 36
# Far enough to fix the background and the tails. Farther out, the field's gradients would enter.
_OUTER_CLUSTER_RADII = 8
# Twice the log of the likelihood ratio that two more parameters reach by chance at 3 sigma.
_CENTRE_GAIN = 11.8
# Above the usual 3, since every annulus is tried.
_CROWDING_SIGMA = 3.5
# Losses fade out slowly, beyond the radius at which they are plain.
_CROWDING_MARGIN = 1.4
# A group's share of faint stars is then known to 18% of its usual value.
_LEAST_GROUP = 60
# Mass segregation alone leaves a centre with more than this share of the usual faint stars.
_CROWDED_FAINT_SHARE = 0.7


@dataclass(frozen=True)
class Counted:
    """The stars on usable sky. Offsets are in arcminutes from the centre of `field.core_grid`."""

    field: Field
    x: Floats
    y: Floats
    mag: Floats

    @classmethod
    def of(cls, stars: Stars, field: Field) -> Self:
        east, north = np.broadcast_arrays(*field.core_grid.centres())
        usable = field.core_coverage * ~field.grid.lookup(field.masked, east, north)
        x, y = field.projection.to_plane(stars.ra, stars.dec)
        keep = field.core_grid.lookup(usable, x, y) > 0
        field = replace(field, core_coverage=usable)
        return cls(field, 60 * x[keep], 60 * y[keep], stars.cut_mag[keep])

    @property
    def radius(self) -> Floats:
        return np.hypot(self.x, self.y)

    @property
    def pixel_arcmin(self) -> float:
        return 60 * self.field.core_grid.pixel_deg

    @property
    def reach_arcmin(self) -> float:
        """How far out annuli can be measured."""
        grid = self.field.core_grid
        whole = min(grid.west, grid.south, grid.columns - grid.west, grid.rows - grid.south) - 1
        return min(whole * self.pixel_arcmin, float(self.radius.max(initial=self.pixel_arcmin)))

    def derived_edges(self) -> Floats:
        """Annuli that are much thinner than anything the profile can resolve."""
        size = 60 * self.field.cluster_radius_deg
        outer = min(self.reach_arcmin, _OUTER_CLUSTER_RADII * size)
        scale = min(size, outer) / 5
        return scale * np.sinh(np.linspace(0, np.arcsinh(outer / scale), _DERIVED_ANNULI + 1))

    def annuli(self, edges: Floats) -> Annuli:
        """Count the stars in those annuli that have any sky."""
        edges = np.minimum(edges, self.reach_arcmin)
        steps = np.arange((len(edges) - 1) * _RINGS_PER_ANNULUS + 1) / _RINGS_PER_ANNULUS
        rings = np.interp(steps, np.arange(len(edges)), edges)
        annuli = Annuli(
            np.c_[edges[:-1], edges[1:]],
            np.histogram(self.radius, edges)[0].astype(float),
            np.sqrt((rings[1:] ** 2 + rings[:-1] ** 2) / 2).reshape(-1, _RINGS_PER_ANNULUS),
            3600 * self.field.annulus_areas_deg2(rings / 60).reshape(-1, _RINGS_PER_ANNULUS),
        )
        # A sliver's area is mostly the error of the footprint's outline.
        return annuli[annuli.areas > 0.05 * np.pi * np.diff(edges**2)]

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


def crowded_radius(counted: Counted, annuli: Annuli) -> float:
    """Return the radius within which the catalogue has lost stars, or 0."""
    return _CROWDING_MARGIN * max(_turnover_radius(annuli), _faint_loss_radius(counted, annuli))


def _turnover_radius(annuli: Annuli) -> float:
    """A cluster's density never falls inward. Where the counts do, return the end of their peak."""
    stars, area = np.r_[0, np.cumsum(annuli.counts)], np.r_[0, np.cumsum(annuli.areas)]
    # Compare everything within each radius with the next three annuli.
    inner, inner_area = stars[1:-3], area[1:-3]
    outer, outer_area = stars[4:] - inner, area[4:] - inner_area
    mean = (inner + outer + 1e-9) / (inner_area + outer_area)
    deficit = deviance_residuals(inner, mean * inner_area)
    sigma = np.hypot(deficit, deviance_residuals(outer, mean * outer_area))
    falls = (deficit < 0) & (sigma > _CROWDING_SIGMA)
    if not falls.any():
        return 0.0
    peak = np.argmax((outer - np.sqrt(outer)) / outer_area)
    return float(annuli.edges[peak + 2, 1]) if peak >= np.argmax(falls) else 0.0


def _faint_loss_radius(counted: Counted, annuli: Annuli) -> float:
    """Crowding hides faint stars first. Return the radius out to which they are scarce."""
    far = annuli[len(annuli) * 3 // 4 :]
    dominated = (
        annuli.counts - np.sqrt(annuli.counts)
        > 2.5 * far.counts.sum() / far.areas.sum() * annuli.areas
    )
    inside = np.flatnonzero(counted.radius < annuli.edges[dominated, 1].max(initial=0))
    if len(inside) < 4 * _LEAST_GROUP:
        return 0.0
    inside = inside[np.argsort(counted.radius[inside])]
    mags = counted.mag[inside]
    # The outermost members set the standard: a third of them are fainter than this.
    standard = mags[-len(mags) // 4 :]
    faint = mags > np.nanquantile(standard, 2 / 3)
    groups = np.array_split(np.arange(len(inside)), min(len(inside) // _LEAST_GROUP, 10))
    radius = 0.0
    for group in groups:
        share, error = 3 * faint[group].mean(), np.sqrt(2 / len(group) + 2 / len(standard))
        if share > _CROWDED_FAINT_SHARE or (not radius and share > 1 - _CROWDING_SIGMA * error):
            break
        radius = float(counted.radius[inside[group[-1]]])
    return radius
