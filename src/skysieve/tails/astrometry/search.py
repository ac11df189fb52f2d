"""First guesses at a cluster's motion: stars whose like are gathered around the position."""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from skysieve.arrays import Bools, Floats
from skysieve.sky.projection import Projection
from skysieve.tails.astrometry.measurements import ASTROMETRY, AstrometricStars
from skysieve.tails.density import RadialSky

# From each circle of 30, 90, 270... stars, this many of the best measured and as many others.
_TRIALS_PER_CIRCLE = 25
# A typical dispersion in mas/yr. A larger one only makes the first guess less complete.
_SPREAD_MAS_YR, _SPREAD_MAS = 0.2, 0.03
# Holds 95% of a Gaussian in three variables.
_ALIKE_CHI_SQUARED = 8
# In a dense field, stars with larger errors in mas/yr are like everything, and hide the rest.
_PRECISE_MAS_YR = 0.25
# A circle is compared with the sky out to this many radii, and must beat it by this factor, which
# dust and uneven depth seldom do.
_SURROUNDINGS, _UNEVENNESS = 4, 1.3


@dataclass(frozen=True)
class Clump:
    astrometry: Floats
    """Its pmra, pmdec and parallax."""
    radius_deg: float
    """The circle in which it stands out most."""
    evidence: float
    """The log likelihood ratio of that excess."""
    alike: Bools
    """The stars that move as it does."""


class ClumpFinder:
    def __init__(self, stars: AstrometricStars, centre: Projection, sky: RadialSky) -> None:
        values, errors = stars.part(ASTROMETRY)
        self.offsets = np.array(centre.to_plane(stars.ra, stars.dec))
        self.radius = np.hypot(*self.offsets)
        # Motions are compared along the centre's axes, which matters near a pole.
        turned = np.einsum("ijn,in->jn", stars.perspective(centre)[:, :2], values[:2])
        self.values = np.vstack([turned, values[2]]).astype(np.float32)
        self.variances = np.array([(errors[0, 0] + errors[1, 1]) / 2, errors[2, 2]], np.float32)
        self.angles = np.radians(self.radius).astype(np.float32) ** 2
        self.precise = self.variances[0] < _PRECISE_MAS_YR**2
        self.circles = np.geomspace(1e-3, max(0.8 * self.radius.max(), 2e-3), 40)
        self.area = sky.area_within(self.circles) * _UNEVENNESS
        self.around = sky.area_within(_SURROUNDINGS * self.circles) - sky.area_within(self.circles)

    def clump_at(self, astrometry: Floats, variances: Floats) -> Clump:
        """Weigh the stars that are like this one, given its variances in motion and parallax."""
        east, north, parallax = np.square(self.values - astrometry.astype(np.float32)[:, None])
        # Depth and perspective spread a nearby cluster in proportion to its size on the sky.
        speed, nearness = float(astrometry[:2] @ astrometry[:2]), float(astrometry[2]) ** 2
        motions = self.variances[0] + (speed + 25 * nearness) * self.angles
        parallaxes = self.variances[1] + nearness * self.angles
        squared = (east + north) / (motions + float(variances[0] + _SPREAD_MAS_YR**2))
        squared += parallax / (parallaxes + float(variances[1] + _SPREAD_MAS**2))
        alike = squared < _ALIKE_CHI_SQUARED
        evidence, radius = max(self._excess(alike), self._excess(alike & self.precise))
        return Clump(astrometry, radius, evidence, alike)

    def _excess(self, chosen: Bools) -> tuple[float, float]:
        radii = np.sort(self.radius[chosen])
        inside = np.searchsorted(radii, self.circles)
        total = np.searchsorted(radii, _SURROUNDINGS * self.circles)
        due = total * np.clip(self.area / (self.area + self.around + 1e-12), 1e-3, 1 - 1e-3) + 1e-9
        outside = total - inside
        evidence = xlogy(inside, inside / due) + xlogy(outside, outside / (total + 2e-9 - due))
        best = np.argmax(np.where(inside > due, evidence, 0))
        return float(evidence[best] * (inside > due)[best]), float(self.circles[best])

    def clumps(self) -> list[Clump]:
        """Try stars from circles of every size, and return the clumps, strongest first."""
        order, count = np.argsort(self.radius), 30
        trials: set[int] = set()
        while count < 3 * len(order) or not trials:
            circle = np.sort(order[:count])
            best = circle[np.argsort(self.variances[0, circle], kind="stable")]
            trials |= {*best[:_TRIALS_PER_CIRCLE], *circle[:_TRIALS_PER_CIRCLE]}
            count *= 3
        found = (self.clump_at(self.values[:, n], self.variances[:, n]) for n in sorted(trials))
        return sorted(found, key=lambda clump: -clump.evidence)
