"""From a fitted stream to the tails that are reported."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.special import softmax

from skysieve.arrays import Floats, Ints
from skysieve.catalog.stars import Stars
from skysieve.sky.projection import compass_name, position_angle_deg
from skysieve.sky.track import Track
from skysieve.tails.debris.fitter import StreamFit, Verdicts
from skysieve.tails.debris.likelihood import Exposure
from skysieve.tails.debris.scene import StreamScene
from skysieve.tails.debris.strands import NODE_DEG, Warp
from skysieve.tails.orbit import Side
from skysieve.tails.tail import (
    Bin,
    Debris,
    Estimate,
    Feature,
    FittedMembers,
    Motion,
    Stretch,
    Tail,
    Tracing,
    northward,
)
from skysieve.tails.tracing.clumps import scan_features

_BIN_NODES = 5
# Gaia DR3's systematic error in motion, over degrees (Vasiliev & Baumgardt 2021).
_MOTION_FLOOR_MAS_YR = 0.025
# The fit takes the members' sequence as known, though it is learned from them.
_MODULUS_FLOOR = 0.015
# Half of the least that members.ecsv can be asked to list.
_LEAST_MEMBERSHIP = 0.005
# A bin with less sky than this gets no density: it would be mostly extrapolation.
_LEAST_COVERAGE = 0.25
# Gaussian sigmas. A few stars to a degree show nothing shorter.
_FEATURE_WINDOWS_DEG = (0.3, 0.7, 1.5)
# They are judged against the density smoothed by this.
_TREND_DEG = 6.0
# A side is called leading or trailing if this share of the spray's stars there are.
_MOSTLY = 0.75
# Each stretch of a tail that gets its own width has about this many stars.
_STARS_PER_WIDTH = 50


def side_of(fit: StreamFit, sign: int) -> Side | None:
    stars = (fit.strands.sections.density * fit.survival)[:, fit.side(sign)].sum(axis=1)
    lead = stars @ fit.guide.leading / (stars.sum() + 1e-30)
    return None if abs(lead) < 2 * _MOSTLY - 1 else "leading" if lead > 0 else "trailing"


class Measurer:
    def __init__(
        self, fit: StreamFit, scene: StreamScene, verdicts: Verdicts, anchored: bool = True
    ) -> None:
        """An `anchored` stream starts at a cluster, at the plane's origin."""
        self.fit, self.scene, self.verdicts, self.anchored = fit, scene, verdicts, anchored
        self.strands = strands = fit.strands
        own = strands.sections
        exposure = Exposure.around(strands, scene.sky, scene.sieve.usable)
        self.coverage = strands.mean(exposure.coverage(own))
        self.density = own.density.sum(axis=0)
        self.ra, self.dec = strands.frame.to_sky(strands.phi1, strands.mean(own.centre))
        self.x, self.y = scene.sky.projection.to_plane(self.ra, self.dec)
        self.node = strands.node_of(strands.frame.place(scene.stars.vectors)[0])

    def tail(
        self, sign: int, significance: float, false_alarm: float, rng: np.random.Generator
    ) -> Tail | None:
        """Return None if the side has under a degree on usable sky."""
        nodes = self.fit.side(sign)
        covered = np.flatnonzero(self.coverage[nodes] >= _LEAST_COVERAGE)
        ends = np.cumsum(softmax(self.fit.end_logs(sign)))
        low, middle, high = np.searchsorted(ends, [0.16, 0.5, 0.84])
        # If it may well run on past the usable sky, only the least that it reaches is known.
        is_open = not len(covered) or high > covered[-1]
        count = min(low if is_open else middle, covered.max(initial=0) + 1)
        if np.sum(covered < count) * NODE_DEG < 1:
            return None
        nodes = nodes[:count]
        marks = nodes[np.unique(np.append(np.arange(0, count, 3), count - 1))]
        origin = self._origin()
        track = Track(
            *(np.append(o, v[marks[1:]]) for o, v in zip(origin, (self.x, self.y), strict=True))
        )
        along = np.abs(self.strands.phi1)
        distance = np.interp(along[nodes], np.append(0, along[marks[1:]]), track.distances_deg)
        # Degrees of track for each degree of phi1.
        stretch = np.maximum(np.gradient(distance) / NODE_DEG, 1)
        shown = np.arange(covered[0], count)
        parts = np.array_split(shown, max(round(len(shown) / _BIN_NODES), 1))
        bins = tuple(self._bin(nodes[p], distance[p].mean(), stretch[p].mean()) for p in parts)
        stars = np.cumsum((self.density * self.coverage)[nodes[shown]]) * NODE_DEG
        groups = np.linspace(0, stars[-1], max(int(stars[-1] / _STARS_PER_WIDTH), 1) + 1)
        edges = np.unique(np.append(np.searchsorted(stars, groups[:-1]), len(shown)))
        stretches = tuple(
            Stretch(distance[p[0]], distance[p[-1]], *self._means(nodes[p], stretch[p].mean()))
            for p in (shown[a:b] for a, b in pairwise(edges))
        )
        narrow, wide = (f(stretches, key=lambda s: s.width_deg.value).width_deg for f in (min, max))
        angle = position_angle_deg(track.x.mean() - origin[0], track.y.mean() - origin[1])
        width, density = self._means(nodes[shown], stretch[shown].mean())
        return Tail(
            name=compass_name(angle),
            track=track,
            start_deg=float(distance[shown[0]]),
            position_angle_deg=angle,
            significance=significance,
            length_errors_deg=(max(count - low, 0) * NODE_DEG, max(high - count, 0) * NODE_DEG),
            length_is_lower_limit=bool(is_open),
            width_deg=width,
            linear_density=density,
            bins=bins,
            features=self._features(nodes[shown], distance[shown], false_alarm, rng),
            stretches=stretches,
            width_varies=wide.value - narrow.value > 2 * np.hypot(wide.error, narrow.error),
            side=side_of(self.fit, sign),
        )

    def result(
        self, blank: Tracing, tails: dict[int, Tail], stars: Stars, significance: float
    ) -> Tracing:
        """`tails` are by the sign of their phi1, and `stars` are the scene's."""
        tails = dict(sorted(tails.items(), key=lambda each: northward(each[1])))
        membership, phi1 = self.verdicts.membership, self.strands.phi1.take(self.node, mode="clip")
        component = np.full(len(stars), len(tails))
        for number, (sign, tail) in enumerate(tails.items()):
            component[sign * phi1 > 0] = number
            if blank.orbit and not self.fit.guide.leading.any():
                tails[sign] = replace(tail, side=blank.orbit.side_toward(tail.position_angle_deg))
        kept = membership > _LEAST_MEMBERSHIP
        odds = membership / (1 + 1e-9 - membership) * (1 + self.scene.stars.outskirts)
        count = Estimate(self.verdicts.stars, float(np.sqrt(self.verdicts.variance)))
        return replace(
            blank,
            tails=tuple(tails.values()),
            frame=self.strands.frame,
            debris=Debris(significance, count),
            members=FittedMembers(
                stars.ra[kept] + 1j * stars.dec[kept],
                odds[kept],
                component[kept],
                np.array([stars.extra("pmra"), stars.extra("pmdec")])[:, kept],
            ),
        )

    def _origin(self) -> tuple[float, float]:
        """Return where the track crosses phi1 = 0."""
        if self.anchored:
            return 0, 0
        x, y = (float(np.interp(0, self.strands.phi1, each)) for each in (self.x, self.y))
        return x, y

    def _means(self, nodes: Ints, stretch: float) -> tuple[Estimate, Estimate]:
        """Return the width, weighted by the stars, and the mean linear density."""
        shares = self.density[nodes] / self.density[nodes].sum()
        values = np.exp(shares @ np.log(self.strands.width_deg[nodes])), self.density[nodes].mean()
        slopes = shares @ self.fit.bases[[2, 0]][:, nodes]
        errors = np.sqrt(np.sum(slopes @ self.fit.covariance * slopes, axis=1))
        width, density = (
            Estimate(float(v / stretch), float(v * e / stretch))
            for v, e in zip(values, errors, strict=True)
        )
        return width, density

    def _bin(self, nodes: Ints, distance_deg: float, stretch: float) -> Bin:
        strands, own, errors = self.strands, self.strands.sections, self.fit.errors
        width, density = self._means(nodes, stretch)
        coverage, middle = float(self.coverage[nodes].mean()), nodes[len(nodes) // 2]
        if coverage < _LEAST_COVERAGE:
            density = Estimate(np.nan, np.nan)
        turn = self.scene.sieve.field.frame.motion_rotation(self.ra[middle], self.dec[middle]).T
        means = turn @ [strands.mean(each)[nodes].mean() for each in (own.motion1, own.motion2)]
        spreads = np.sqrt(np.diag(turn @ self.fit.node_covariance[middle, 3:5, 3:5] @ turn.T))
        spreads = np.hypot(spreads, _MOTION_FLOOR_MAS_YR)
        if not self.scene.stars.has_motions:
            means = spreads = np.full(2, np.nan)
        # The distance is measured from that at the origin.
        moduli, origin = strands.mean(own.modulus), np.abs(strands.phi1) < NODE_DEG
        basis = self.fit.bases[Warp._fields.index("modulus")]
        slope = basis[middle] - basis[origin].mean(axis=0)
        error = np.hypot(np.sqrt(slope @ self.fit.covariance @ slope), _MODULUS_FLOOR)
        modulus = Estimate(moduli[nodes].mean() - moduli[origin].mean(), error)
        motion = Motion(Estimate(means[0], spreads[0]), Estimate(means[1], spreads[1]), modulus)
        return Bin(distance_deg, coverage, errors.across[middle] / stretch, width, density, motion)

    def _features(
        self, nodes: Ints, distance_deg: Floats, false_alarm: float, rng: np.random.Generator
    ) -> tuple[Feature, ...]:
        """Each node's summed memberships are compared with what the smooth fit gives them."""
        # The fit itself follows a long gap, so the stars are judged again under a stiffer one.
        offsets = distance_deg[:, None] - distance_deg
        stiff = np.exp(-0.5 * (offsets / _TREND_DEG) ** 2)
        change = np.ones(len(self.x))
        change[nodes] = stiff @ self.density[nodes] / stiff.sum(axis=1) / self.density[nodes]
        inside = (self.node >= 0) & (self.node < len(self.x))
        node, membership = self.node[inside], self.verdicts.membership[inside]
        membership = membership * change[node] / (1 + membership * (change[node] - 1))
        sums = np.array([np.bincount(node, membership**n, len(self.x))[nodes] for n in (1, 2, 3)])
        due = (self.density * change * self.coverage)[nodes] * NODE_DEG
        # The mean square and cube of the memberships, for each star that is due.
        variance, third = due * (sums[1:] @ stiff + 0.1) / (sums[0] @ stiff + 0.2)
        seen = variance > 0.05 * np.median(variance)
        features = scan_features(
            distance_deg[seen],
            (sums[0] - due + variance)[seen],
            variance[seen],
            lambda relative: (each[seen] * np.maximum(relative, 0.3) for each in (variance, third)),
            _FEATURE_WINDOWS_DEG,
            1.0,
            false_alarm,
            rng,
        )
        return tuple(features)
