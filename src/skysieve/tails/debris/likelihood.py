"""The unbinned Poisson likelihood of a stream: each star's odds, and the stars to expect."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from scipy.special import ndtr

from skysieve.arrays import Floats, Ints
from skysieve.sky.footprint import Footprint
from skysieve.tails.debris.strands import NODE_DEG, Sections, Strands

MODULI = np.linspace(-1.2, 1.2, 17)
"""The changes in distance modulus at which each star's photometry and parallax are weighed."""
# Binaries and blends: this share of a stream's stars scatters so many times as far in astrometry.
_OUTLIERS, _OUTLIER_WIDTH = 0.03, 2.5
# A Gaussian has fallen to 1/3000 here.
_REACH_WIDTHS = 4.0
# A variance above this stands for a missing motion.
_UNMEASURED = 1e6


def heavy_tailed(squared: Floats, dimensions: int) -> Floats:
    """Return the density at a squared distance in sigmas, without the powers of 2 pi."""
    wide = _OUTLIERS / _OUTLIER_WIDTH**dimensions * np.exp(squared * (-0.5 / _OUTLIER_WIDTH**2))
    return np.asarray((1 - _OUTLIERS) * np.exp(-0.5 * squared) + wide)


@dataclass(frozen=True)
class Weighed:
    """Stars, with all that does not depend on where the stream is. The last axis is the stars'."""

    vectors: Floats
    motion: Floats
    errors: Floats
    """The two motions' variances, and their covariance."""
    ratios: Floats
    """At each of `MODULI`: the stream's density in photometry and parallax, over the field's in
    everything, which includes its stars per square degree."""
    magnitude: Floats
    chance: Floats
    """That a star like this one was kept. The fit's odds are divided by it, which undoes that."""
    draw: Floats
    """A uniform number, for thinning the stars further."""
    outskirts: Floats
    """The odds of belonging to the cluster's own outskirts."""
    likeness: Floats
    """The odds of belonging to one star's worth of `StreamScene`'s further population."""

    @property
    def has_motions(self) -> bool:
        return bool(np.any(self.errors[0] < _UNMEASURED))

    def __len__(self) -> int:
        return len(self.chance)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(getattr(self, each.name)[..., rows] for each in fields(self)))


@dataclass(frozen=True)
class Pairs:
    """Each star with each strand that it is near."""

    star: Ints
    strand: Ints
    node: Ints
    across: Floats
    motion: Floats
    errors: Floats
    ratios: Floats
    """Of all the stars."""

    @classmethod
    def of(cls, stars: Weighed, strands: Strands, margin_deg: Floats | float = 0.0) -> Self:
        along, across = strands.frame.place(stars.vectors)
        node, own = strands.node_of(along), strands.sections
        reach = np.where(own.density > 1e-3 * own.density.mean(), own.width, -np.inf)
        reach = _REACH_WIDTHS * reach + margin_deg
        low, high = (own.centre - reach).min(axis=0), (own.centre + reach).max(axis=0)
        near = (across > low.take(node, mode="clip")) & (across < high.take(node, mode="clip"))
        rows = np.flatnonzero(near & (node >= 0) & (node < len(strands.phi1)))
        at = node[rows]
        strand, which = np.nonzero(np.abs(across[rows] - own.centre[:, at]) < reach[:, at])
        star = rows[which]
        motion, errors = stars.motion.take(star, axis=1), stars.errors.take(star, axis=1)
        return cls(star, strand, at[which], across[star], motion, errors, stars.ratios)

    def sections(self, strands: Strands) -> Sections:
        flat = strands.table.reshape(len(strands.table), -1)
        return Sections(*flat.take(self.strand * len(strands.phi1) + self.node, axis=1))

    def compare(self, own: Sections) -> tuple[Floats, Floats]:
        """Return the odds of the strand against the field, and the modulus it gives the star."""
        z = (self.across - own.centre) / own.width
        first = self.motion[0] - own.motion1 - own.shear1 * z
        second = self.motion[1] - own.motion2 - own.shear2 * z
        a, b, c = self.errors * np.where(self.errors[0] < _UNMEASURED, own.error_variance, 1)
        a, b, c = a + own.variance1, b + own.variance2, c + own.covariance
        inverse = 1 / (a * b - c * c)
        pull1, pull2 = (b * first - c * second) * inverse, (a * second - c * first) * inverse
        modulus = own.modulus + own.modulus_shear * z
        modulus += own.modulus_covariance1 * pull1 + own.modulus_covariance2 * pull2
        place = np.clip((modulus - MODULI[0]) / (MODULI[1] - MODULI[0]), 0, len(MODULI) - 1.001)
        step = place.astype(np.intp)
        below, above = self.ratios[step, self.star], self.ratios[step + 1, self.star]
        odds = heavy_tailed(first * pull1 + second * pull2, 2) * np.sqrt(inverse)
        odds *= np.exp(-0.5 * z * z) * own.density / (own.width * 2.5066)  # The root of 2 pi.
        return odds * (below + (place - step) * (above - below)), modulus


@dataclass(frozen=True)
class Exposure:
    """The usable sky across each node of a frame, as the steps where it begins and ends."""

    node: Ints
    across: Floats
    step: Floats

    @classmethod
    def around(
        cls, strands: Strands, sky: Footprint, usable: Floats, margin_deg: Floats | float = 0.0
    ) -> Self:
        """`usable` is an image on the footprint's grid."""
        own, pixel = strands.sections, sky.grid.pixel_deg
        reach = _REACH_WIDTHS * own.width + margin_deg
        limit = min(float(sky.grid.radii_deg().max()), 80)
        low = np.maximum((own.centre - reach).min(axis=0), -limit)
        high = np.minimum((own.centre + reach).max(axis=0), limit)
        # At every pixel, or for a wide stream at about a twelfth of its width.
        count = int(np.clip(np.max(high - low) / pixel, 2, 100))
        edges = np.linspace(low, np.maximum(high, low), count + 1, axis=1)
        across = (edges[:, 1:] + edges[:, :-1]) / 2
        x, y = sky.projection.to_plane(*strands.frame.to_sky(strands.phi1[:, None], across))
        # A degree of phi1 is shorter away from the equator.
        seen = sky.grid.lookup(usable, x, y) * np.cos(np.radians(across)).round(2)
        steps = np.diff(seen, axis=1, prepend=0, append=0)
        node, place = np.nonzero(steps)
        return cls(node, edges[node, place], steps[node, place])

    def coverage(self, own: Sections) -> Floats:
        """Return the share of each section that lies on usable sky."""
        beyond = ndtr((own.centre[:, self.node] - self.across) / own.width[:, self.node])
        nodes = own.centre.shape[1]
        return np.maximum([np.bincount(self.node, self.step * row, nodes) for row in beyond], 0)

    def expected(self, own: Sections) -> Floats:
        """Return the stars that each strand has at each node, on usable sky."""
        return np.asarray(own.density * self.coverage(own) * NODE_DEG)
