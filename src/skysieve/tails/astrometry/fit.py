"""Fitting a cluster and its field together, from a first guess at the motion."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar

from skysieve.arrays import Floats
from skysieve.config.tails import Cluster
from skysieve.sky.projection import Projection
from skysieve.tails.astrometry.gaussians import GaussianMixture
from skysieve.tails.astrometry.measurements import PHOTOMETRY, AstrometricStars
from skysieve.tails.astrometry.model import FieldPopulation, MovingCluster, as_ratio, rough_ratio
from skysieve.tails.astrometry.motion import KMS_PER_MAS_YR_KPC, ClusterMotion, Placed
from skysieve.tails.astrometry.search import Clump
from skysieve.tails.density import DensityByMagnitude, MemberDensity, RadialSky

# The fit takes the sky out to this many of the clump's radii, or to the nearest so many stars.
_FIT_RADII, _LEAST_STARS = 10, 3000
# The density's widest term, in the clump's radii.
_WIDEST_TERM = 5
# Of the stars that move with the cluster, and of the rest. More would only cost time, since
# Gaia's systematic errors already exceed the statistical ones.
_MOST_STARS = 6000
# The field and the cluster take turns. Further rounds moved no cone's motion by 0.005 mas/yr.
_ROUNDS, _STEPS = 4, 8
# Stars to a Gaussian, which has 21 parameters for the field and 6 for the sequence.
_FIELD_STARS_EACH, _MEMBERS_EACH = 120, 40
_MOST_COMPONENTS, _MOST_TAUGHT = 12, 4000
# In magnitude, colour, mas/yr and mas: no field is colder, even in a file that was cut in motion.
_LEAST_SPREAD = np.array([0.5, 0.1, 1, 1, 0.2])


@dataclass(frozen=True)
class Solution:
    cluster: MovingCluster
    sky: RadialSky
    evidence: float
    """The log likelihood ratio against the same moving stars, spread as the others are."""
    offset: float
    """Of the members' own centre from the given one, in their own half-number radii."""


def fit_clump(
    clump: Clump,
    stars: AstrometricStars,
    colour: tuple[str, ...],
    sky: RadialSky,
    guide: Cluster,
    rng: np.random.Generator,
) -> Solution:
    """The stars must be in random order."""
    centre = Projection(guide.ra % 360, guide.dec)
    radius = np.hypot(*centre.to_plane(stars.ra, stars.dec))
    nearest = np.sort(radius)[:_LEAST_STARS][-1]
    reach = min(max(_FIT_RADII * clump.radius_deg, nearest), radius.max()) * 1.001
    inside, sky = radius < reach, sky.within(reach)
    alike, others = (max(int(np.sum(inside & each)), 1) for each in (clump.alike, ~clump.alike))
    counts = np.maximum(np.where(clump.alike, alike, others) / _MOST_STARS, 1)
    kept = inside & (rng.random(len(stars)) * counts < 1)
    stars, counts, radius = stars[kept], counts[kept], radius[kept]
    placed = Placed.around(centre, stars)

    membership: Floats = np.where(radius < 2 * clump.radius_deg, 0.9, 0.3) * clump.alike[kept]
    members, widest = float(membership @ counts), min(_WIDEST_TERM * clump.radius_deg, reach)
    guess = MemberDensity.guess(sky, widest, members, counts.sum() - members)
    magnitude = stars.values[0]
    density = DensityByMagnitude.split(guess, magnitude, membership * counts, counts)
    motion = ClusterMotion.start(clump.astrometry.astype(float), clump.radius_deg)
    field = sequence = None
    for number in range(_ROUNDS):
        # The field is learned where it is not swamped, and so not from the members' outliers.
        weights = (1 - membership) * counts / (1 + density.odds(radius, magnitude) / 3)
        field = _learn(field, stars, slice(None), weights, _FIELD_STARS_EACH, rng)
        colours, astrometry = FieldPopulation(field).log_densities(stars)
        if number and membership @ counts > _MEMBERS_EACH:
            sequence = _learn(sequence, stars, PHOTOMETRY, membership * counts, _MEMBERS_EACH, rng)
        rough = rough_ratio(sequence, stars, colours)
        now = motion.compare(placed)
        for _ in range(_STEPS):
            motion = motion.improved(placed, now, membership * counts, _radial(motion, guide))
            now = motion.compare(placed)
            ratio = as_ratio(now.log_density - astrometry)
            density = density.refitted(radius, magnitude, ratio * rough, counts, sky, steps=10)
            membership = 1 - 1 / (1 + density.odds(radius, magnitude) * ratio * rough)
        motion = replace(motion, half_radius_deg=density.total.radius_holding(0.5, sky))
    assert field is not None

    # The members were thinned alike, so the evidence is that of the ones which were kept.
    weight = max(alike / _MOST_STARS, 1)
    errors, of_dispersion = motion.errors(
        placed, membership, counts / weight, _radial(motion, guide)[1]
    )
    mostly = np.array([stars.has_errors, stars.known[-1]]) @ membership > membership.sum() / 2
    cluster = MovingCluster(
        centre,
        colour,
        motion,
        FieldPopulation(field),
        sequence,
        density,
        errors,
        of_dispersion if mostly[0] else np.nan,
        bool(mostly[1]),
    )
    # A hole in the dust gathers stars of every motion. Only what exceeds that is evidence.
    rest = guess.refitted(radius, np.ones(len(radius)), counts * (1.001 - membership), sky, 100)
    seen = replace(sky, areas_deg2=sky.areas_deg2 * (1 + rest.odds(sky.radii_deg)))
    plain = density.total.refitted(radius, ratio, counts, seen, steps=50)
    return Solution(
        cluster,
        sky,
        _concentration(plain, radius, ratio, counts, seen) / weight,
        _offset(np.array(centre.to_plane(stars.ra, stars.dec)), membership * counts),
    )


def _learn(
    mixture: GaussianMixture | None,
    stars: AstrometricStars,
    part: slice,
    weights: Floats,
    stars_each: int,
    rng: np.random.Generator,
) -> GaussianMixture:
    """Improve a mixture on a weighted draw of the stars, or start one."""
    # Stars that hardly count are mostly skipped, unless there are few others.
    chance = np.minimum(weights * min(_MOST_TAUGHT / weights.sum(), 3 + 50 / weights.sum()), 1)
    drawn = rng.random(len(stars)) < chance
    stars, weights = stars[drawn], weights[drawn] / chance[drawn]
    weights /= max(weights.sum() / _MOST_TAUGHT, 1)
    values, errors = stars.part(part)
    if mixture is None:
        components = int(min(2 + weights.sum() / stars_each, _MOST_COMPONENTS))
        mixture = GaussianMixture.start(values, stars.known[part], components, _LEAST_SPREAD[part])
    for _ in range(_STEPS):
        mixture = mixture.improved(values, errors, weights)
    return mixture


def _radial(motion: ClusterMotion, guide: Cluster) -> tuple[float, float]:
    """Return the radial velocity to expect, in mas/yr, and its sigma. Perspective does the rest."""
    per_kms = motion.mean[3] / KMS_PER_MAS_YR_KPC
    if guide.radial_velocity_kms is None or per_kms <= 0:
        return 0, 2 * float(np.hypot(*motion.mean[:2])) + 2
    # Loose enough for a cluster that is slowly expanding.
    return guide.radial_velocity_kms * per_kms, 5 * per_kms + 0.1


def _concentration(
    density: MemberDensity, radius: Floats, ratio: Floats, counts: Floats, sky: RadialSky
) -> float:
    """A clump of the field's own, such as the disc's or a dwarf galaxy's, gains nothing here."""
    due = (density.at(sky.radii_deg) + density.field) @ sky.areas_deg2
    centred = counts @ np.log((density.at(radius) * ratio + density.field) / due)
    even = minimize_scalar(lambda share: -counts @ np.log1p(share * (ratio - 1)), bounds=(0, 1))
    return float(centred + even.fun + counts.sum() * np.log(sky.areas_deg2.sum()))


def _offset(places: Floats, weights: Floats) -> float:
    def median(values: Floats) -> Floats:
        return np.quantile(values, 0.5, axis=-1, weights=weights, method="inverted_cdf")

    middle = median(places)
    return float(np.hypot(*middle) / (median(np.hypot(*(places - middle[:, None]))) + 1e-9))
