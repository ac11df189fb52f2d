"""Finding the stars that move together around a position, or finding that there are none."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.stars import Stars
from skysieve.config.tails import Cluster
from skysieve.sky.draws import position_draws
from skysieve.sky.projection import Projection
from skysieve.tails.astrometry.fit import Solution, fit_clump
from skysieve.tails.astrometry.measurements import AstrometricStars, colour_bands, has_motion
from skysieve.tails.astrometry.motion import KMS_PER_MAS_YR_KPC
from skysieve.tails.astrometry.search import Clump, ClumpFinder
from skysieve.tails.density import RadialSky

# Bounds the search's time. Beyond it, stars are thinned more the farther out they lie.
_MOST_STARS = 100_000
# Fewer cannot describe both a cluster and its field.
_LEAST_STARS = 15
# Wide enough for the Hyades.
FARTHEST_DEG = 30.0
# A log likelihood ratio. A blind search tries thousands of motions and sizes, and a known
# motion leaves only the sizes.
_LEAST_EVIDENCE, _LEAST_GUIDED_EVIDENCE = 13.0, 6.0
# How far a known motion may be off, in mas/yr and as a share of itself, and still count as known.
_GUIDE_ERROR_MAS_YR, _GUIDE_ERROR_SHARE = 0.3, 0.03
_MOST_FITS = 3
# Under half of the spread in motion of any field.
_DECISIVE_ERROR_MAS_YR = 1.0
# Omega Centauri, the hottest cluster on the sky, has 0.8 mas/yr. Nearby ones stay under 2 km/s.
_MOST_DISPERSION_MAS_YR, _MOST_DISPERSION_KMS = 1.0, 2.0
# A cluster that the catalogue's edge cuts in half has 0.8. More is some other cluster's outskirts.
_MOST_OFFSET = 1.5


@dataclass(frozen=True)
class MovingStars:
    """Those that have motions, in random order: all within `whole_deg`, and fewer beyond."""

    stars: Stars
    whole_deg: float
    share: float
    """Of all the catalogue's stars, before the thinning."""

    @property
    def decisive(self) -> bool:
        """Whether a cluster that stands out in the counts would also show in these motions."""
        precise = self.stars.extra("pmra_error") < _DECISIVE_ERROR_MAS_YR
        return bool(self.share * np.mean(precise) > 0.5)

    def chance(self, radius_deg: Floats) -> Floats:
        return np.asarray(np.minimum(self.whole_deg / radius_deg, 1) ** 2)


def gather_moving(stream: Iterable[Stars], centre: Projection, seed: int) -> MovingStars | None:
    """Return None if the catalogue has no motions to speak of."""
    kept, ranks, whole = None, np.empty(0), FARTHEST_DEG
    total = with_motions = 0
    for batch in stream:
        if "pmra" not in batch.extras or "pmdec" not in batch.extras:
            return None
        stars = batch[has_motion(batch)]
        total, with_motions = total + len(batch), with_motions + len(stars)
        radius = np.hypot(*centre.to_plane(stars.ra, stars.dec))
        rank = radius * np.sqrt(position_draws(stars.ra, stars.dec, seed, "moving"))
        wanted = (rank < whole) & (radius < FARTHEST_DEG)
        kept = stars[wanted] if kept is None else Stars.concatenate([kept, stars[wanted]])
        ranks = np.append(ranks, rank[wanted])
        if len(ranks) > _MOST_STARS:
            whole = float(np.partition(ranks, _MOST_STARS)[_MOST_STARS])
            kept, ranks = kept[ranks < whole], ranks[ranks < whole]
    if kept is None or len(kept) < _LEAST_STARS:
        return None
    order = np.lexsort((kept.cut_mag, position_draws(kept.ra, kept.dec, seed, "order")))
    return MovingStars(kept[order], whole, with_motions / total)


def find_moving_cluster(
    moving: MovingStars, sky: RadialSky, guide: Cluster, seed: int
) -> Solution | None:
    """`sky` must hold all of the stars, whole: their thinning is allowed for here."""
    if len(moving.stars) < _LEAST_STARS:
        return None
    colour = colour_bands(moving.stars)
    stars = AstrometricStars.of(moving.stars, colour)
    thinned = replace(sky, areas_deg2=sky.areas_deg2 * moving.chance(sky.radii_deg))
    finder = ClumpFinder(stars, Projection(guide.ra % 360, guide.dec), thinned)

    def strength(clump: Clump) -> float:
        return clump.evidence - _least_evidence(clump.astrometry, np.zeros(2), guide)

    clumps = finder.clumps()
    if guide.pmra is not None and guide.pmdec is not None:
        # The variance in parallax is enormous, since the distance need not be known.
        known = finder.clump_at(np.array([guide.pmra, guide.pmdec, 0]), np.array([0, 1e8]))
        parallax = np.median(stars.values[-1, known.alike]) if known.alike.any() else 0
        clumps.append(replace(known, astrometry=np.append(known.astrometry[:2], parallax)))
    # The search's plain counts show about half of the evidence that the fit will.
    clumps = sorted((each for each in clumps if strength(each) > -each.evidence), key=strength)
    for _ in range(_MOST_FITS):
        if not clumps:
            break
        best = clumps.pop()
        found = fit_clump(best, stars, colour, thinned, guide, np.random.default_rng(seed))
        if _is_cluster(found, guide):
            return replace(found, sky=sky.within(float(found.sky.edges_deg[-1])))
        clumps = [each for each in clumps if best.alike[each.alike].mean() < 0.3]
    return None


def follows_guide(motion: Floats, errors: Floats, guide: Cluster) -> bool:
    if guide.pmra is None or guide.pmdec is None:
        return False
    allowed = _GUIDE_ERROR_MAS_YR + _GUIDE_ERROR_SHARE * np.hypot(guide.pmra, guide.pmdec)
    return bool(
        np.hypot(*(motion[:2] - [guide.pmra, guide.pmdec])) < allowed + 2 * errors[:2].max()
    )


def _least_evidence(motion: Floats, errors: Floats, guide: Cluster) -> float:
    return _LEAST_GUIDED_EVIDENCE if follows_guide(motion, errors, guide) else _LEAST_EVIDENCE


def _is_cluster(found: Solution, guide: Cluster) -> bool:
    motion = found.cluster.motion
    nearby = _MOST_DISPERSION_KMS * motion.mean[3] / KMS_PER_MAS_YR_KPC
    # Without parallaxes, speed is the only sign that a cluster is near.
    hottest = max(_MOST_DISPERSION_MAS_YR, nearby, 0.05 * np.hypot(*motion.mean[:2]))
    return bool(
        found.evidence > _least_evidence(motion.mean, found.cluster.mean_errors, guide)
        and motion.spreads[0] < hottest**2
        and found.offset < _MOST_OFFSET
    )
