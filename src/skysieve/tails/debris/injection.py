"""Adding debris to a catalogue's own stars, to see how much the search finds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.stars import Stars
from skysieve.tails.candidates import FOLDS, fold_of
from skysieve.tails.debris.likelihood import Exposure
from skysieve.tails.debris.photometry import brought_back
from skysieve.tails.debris.picks import Picks
from skysieve.tails.debris.search import Search
from skysieve.tails.debris.strands import NODE_DEG, Sections, Strands
from skysieve.tails.tail import LIMIT_MISSES, LIMIT_TRIALS, Completeness

# Steps of 30%, from fewer stars than any search could find to more than most clusters have.
_LIMIT_STARS = np.rint(6 * 1.3 ** np.arange(28)).astype(int)


@dataclass(frozen=True)
class Injector:
    search: Search
    members: Stars
    """Their photometry is copied."""
    field: Stars
    """Their astrometric errors are copied."""
    least_log_bayes: float

    def picks(self, strands: Strands, count: int, rng: np.random.Generator) -> Picks:
        """Draw that many of a guide's stars, as the catalogue would show them."""
        scene, own = self.search.scene, strands.sections
        sieve, sky = scene.sieve, scene.sky
        due = own.density * (Exposure.around(strands, sky, sieve.usable).coverage(own) > 0.05)
        cells = rng.choice(due.size, 8 * count + 20, p=due.ravel() / due.sum(dtype=float))
        own = Sections(*strands.table.reshape(len(strands.table), -1)[:, cells])
        z, first, second = rng.normal(size=(3, len(cells)))
        along = strands.phi1[cells % len(strands.phi1)] + NODE_DEG * (rng.random(len(z)) - 0.5)
        ra, dec = strands.frame.to_sky(along, own.centre + own.width * z)
        first *= np.sqrt(own.variance1)
        slope = own.covariance / own.variance1
        second = slope * first + second * np.sqrt(own.variance2 - slope * own.covariance)
        motion = [own.motion1 + own.shear1 * z + first, own.motion2 + own.shear2 * z + second]
        motion = np.einsum("jin,jn->in", sieve.field.frame.motion_rotation(ra, dec), motion)
        modulus = own.modulus + own.modulus_shear * z
        parallax = sieve.parallax + sieve.nearness_mas * (10 ** (-modulus / 5) - 1)

        stars = brought_back(self._twins(ra, dec, rng), -modulus)
        by_magnitude = np.argsort(self.field.cut_mag)
        alike = np.searchsorted(self.field.cut_mag[by_magnitude], stars.cut_mag)
        stars = replace(stars, extras=self.field[by_magnitude.take(alike, mode="clip")].extras)
        errors = sieve.measured(stars).covariance[[2, 3, 4], [2, 3, 4]]
        seen = np.vstack([motion, parallax]) + np.sqrt(errors) * rng.normal(size=errors.shape)
        for name, values in zip(("pmra", "pmdec", "parallax"), seen, strict=True):
            stars.extras[name] = values + 0 * stars.extra(name)  # What is missing stays so.
        x, y = sky.projection.to_plane(ra, dec)
        stars = stars[(alike < len(self.field)) & (sky.grid.lookup(sieve.usable, x, y) > 0.5)]
        ratio, field = sieve.ratio(stars[:count])
        return Picks(stars[:count], np.ones(len(ratio)), field, ratio)[ratio > 0]

    def _twins(self, ra: Floats, dec: Floats, rng: np.random.Generator) -> Stars:
        """Copy members of the same fold, so that no copy is judged by what its twin taught."""
        seed, members = self.search.scene.population.seed, self.members
        rows = rng.integers(len(members), size=len(ra))
        wanted, own = fold_of(replace(members[rows], ra=ra, dec=dec), seed), fold_of(members, seed)
        for fold in set(range(FOLDS)) & set(own):
            rows[wanted == fold] = rng.choice(np.flatnonzero(own == fold), np.sum(wanted == fold))
        return replace(members[rows], ra=ra, dec=dec)

    def trials(self, count: int, rng: np.random.Generator) -> Iterator[bool]:
        """Inject one guide after another. Each is sought with the other guides only."""
        search = self.search
        shapes = [n for n, each in enumerate(search.guides) if each.kind == search.guides[0].kind]
        while True:
            number = rng.choice(shapes)
            added = search.scene.showing(self.picks(search.guides[number].strands, count, rng))
            yield search.seeing(added).log_bayes(without=number) > self.least_log_bayes

    def limit(self, length_deg: float, rng: np.random.Generator) -> Completeness | None:
        """Add more and more stars, until they are found 9 times in 10."""
        strands = self.search.guides[0].strands
        width = float(np.average(strands.width_deg, weights=strands.sections.density.sum(axis=0)))
        for count in map(int, _LIMIT_STARS):
            misses = 0
            for found in islice(self.trials(count, rng), LIMIT_TRIALS):
                if (misses := misses + (not found)) > LIMIT_MISSES:
                    break
            else:
                hits = LIMIT_TRIALS - misses
                return Completeness(
                    count / length_deg, length_deg, width, LIMIT_TRIALS, hits, count
                )
        return None
