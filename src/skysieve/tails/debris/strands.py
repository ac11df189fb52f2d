"""The one description of a stream: a few strands, each with a Gaussian section at every phi1.

One strand is a ribbon. Several, side by side or folded over each other, make a fan or a cloud.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from skysieve.arrays import Floats, Ints
from skysieve.sky.frame import StreamFrame

# A star takes the section of the node nearest to it, so a track's slope of 0.2 costs 0.01 deg.
NODE_DEG = 0.1
# A natural logarithm. A stream that grew wider or hotter than this would be taking in the field,
# and wings that grew more would take the ribbon's place.
_MOST_GROWTH = 1.6


class Sections(NamedTuple):
    """Motions 1 and 2 are along the axes of the picks' frame, in mas/yr."""

    density: Floats
    """Stars per degree of phi1."""
    centre: Floats
    width: Floats
    middle: Floats
    """The phi2 of all the strands together."""
    motion1: Floats
    motion2: Floats
    modulus: Floats
    """The distance modulus, less the target's."""
    shear1: Floats
    shear2: Floats
    modulus_shear: Floats
    """What one width across the strand adds to the last three."""
    variance1: Floats
    variance2: Floats
    covariance: Floats
    modulus_covariance1: Floats
    modulus_covariance2: Floats
    """Of the scatter that is left."""
    error_variance: Floats
    """The factor on each star's own variances in motion."""
    is_wing: Floats
    """1 for a strand that holds what strays from the others, such as a spur."""

    def warped(self, warp: "Warp") -> "Sections":
        wider, hotter = (
            np.exp(np.minimum(w, _MOST_GROWTH)) for w in (warp.log_width, warp.log_dispersion)
        )
        wings = np.minimum(warp.log_wings, _MOST_GROWTH)
        middle = self.middle + warp.across
        return Sections(
            self.density * np.exp(warp.log_density + self.is_wing * wings),
            middle + (self.centre - self.middle) * wider,
            self.width * wider,
            middle,
            self.motion1 + warp.motion1,
            self.motion2 + warp.motion2,
            self.modulus + warp.modulus,
            self.shear1 * hotter,
            self.shear2 * hotter,
            self.modulus_shear,
            self.variance1 * hotter**2,
            self.variance2 * hotter**2,
            self.covariance * hotter**2,
            self.modulus_covariance1 * hotter,
            self.modulus_covariance2 * hotter,
            self.error_variance * np.exp(2 * warp.log_errors),
            self.is_wing,
        )

    def blurred(self, across_deg: Floats | float, motion_mas_yr: Floats | float) -> "Sections":
        """Allow for not knowing the track and the motions."""
        width = np.hypot(self.width, across_deg)
        kept = self.width / width
        lost = 1 - kept**2
        return self._replace(
            width=width,
            shear1=self.shear1 * kept,
            shear2=self.shear2 * kept,
            modulus_shear=self.modulus_shear * kept,
            variance1=self.variance1 + lost * self.shear1**2 + motion_mas_yr**2,
            variance2=self.variance2 + lost * self.shear2**2 + motion_mas_yr**2,
            covariance=self.covariance + lost * self.shear1 * self.shear2,
        )


class Warp(NamedTuple):
    """How far the data move a guide. Each is a smooth function of phi1."""

    log_density: Floats
    across: Floats
    log_width: Floats
    motion1: Floats
    motion2: Floats
    log_dispersion: Floats
    modulus: Floats
    faintness: Floats
    """How much richer the stream is in faint stars, as a natural logarithm per magnitude."""
    log_wings: Floats
    log_errors: Floats


@dataclass(frozen=True)
class Strands:
    frame: StreamFrame
    phi1: Floats
    """The nodes, `NODE_DEG` apart."""
    table: Floats
    """`Sections`, shaped (quantities, strands, nodes)."""
    leading: Floats
    """For each strand: 1 if it leads the cluster, -1 if it trails, and 0 if that is unknown."""

    @classmethod
    def ribbon(
        cls, frame: StreamFrame, phi1: Floats, motion: Floats, width: Floats, dispersion: Floats
    ) -> Self:
        """Return one strand along the frame's equator, with one star to a degree."""
        values = Sections(*np.zeros((len(Sections._fields), 1, len(phi1))))._replace(
            density=np.ones((1, len(phi1))),
            width=width,
            motion1=motion[0],
            motion2=motion[1],
            variance1=dispersion**2,
            variance2=dispersion**2,
            error_variance=np.ones(1),
        )
        return cls(frame, phi1, np.array(np.broadcast_arrays(*values)), np.zeros(1))

    def with_wings(self, share: float, wider: float, hotter: float = 1.0) -> Self:
        """Add a broad copy of each strand, with that share of its stars."""
        own, squared = self.sections, hotter**2
        wings = own._replace(
            density=share * own.density,
            width=wider * own.width,
            variance1=squared * own.variance1,
            variance2=squared * own.variance2,
            covariance=squared * own.covariance,
            modulus_covariance1=squared * own.modulus_covariance1,
            modulus_covariance2=squared * own.modulus_covariance2,
            is_wing=own.is_wing + 1,
        )
        table = np.concatenate([self.table, np.array(wings)], axis=1)
        return replace(self, table=table, leading=np.tile(self.leading, 2))

    @property
    def sections(self) -> Sections:
        return Sections(*self.table)

    def with_sections(self, sections: Sections) -> Self:
        return replace(self, table=np.array(np.broadcast_arrays(*sections)))

    def node_of(self, phi1: Floats) -> Ints:
        """Points beyond the ends get numbers that no node has."""
        return np.asarray(np.rint((phi1 - self.phi1[0]) / NODE_DEG), np.intp)

    def mean(self, values: Floats) -> Floats:
        """Average a quantity over the strands, at each node. Wings are left out."""
        own = self.sections
        return np.asarray(np.average(values, 0, own.density * (1 - own.is_wing) + 1e-30))

    @property
    def width_deg(self) -> Floats:
        own = self.sections
        return np.sqrt(self.mean(own.width**2 + (own.centre - self.mean(own.centre)) ** 2))


def nodes_between(low_deg: float, high_deg: float) -> Floats:
    """No node is at phi1 = 0, so each lies on one side of the origin."""
    return (np.arange(np.floor(low_deg / NODE_DEG), np.ceil(high_deg / NODE_DEG)) + 0.5) * NODE_DEG
