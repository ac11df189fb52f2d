"""A measured tail, and the result of a search for tails."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri_exp

from skysieve.arrays import Bools, Floats, Ints
from skysieve.catalog.stars import Stars
from skysieve.sky.frame import StreamFrame
from skysieve.sky.track import Track
from skysieve.storage import Record
from skysieve.tails.orbit import Side, SkyOrbit
from skysieve.tails.population import TailPopulation
from skysieve.tails.response import Response

# A detection limit is where 9 tails in 10 are found.
LIMIT_TRIALS, LIMIT_MISSES = 20, 2


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float


@dataclass(frozen=True)
class Feature:
    kind: Literal["clump", "gap"]
    distance_deg: float
    contrast: float
    """The density at its centre, over the smooth trend's."""
    local_sigma: float
    false_alarm_probability: float
    """How often a smooth tail shows one of this kind so strong, anywhere along its length."""


@dataclass(frozen=True)
class Motion:
    pmra: Estimate
    pmdec: Estimate
    modulus: Estimate
    """The distance modulus, less the target's."""


@dataclass(frozen=True)
class Bin:
    """About half a degree of a tail."""

    distance_deg: float
    coverage: float
    """The share of the tail here that lies on usable sky."""
    position_error_deg: float
    width_deg: Estimate
    linear_density: Estimate
    """Stars per degree, or NaN in a hole."""
    motion: Motion | None = None


@dataclass(frozen=True)
class Stretch:
    """Neighbouring bins that have just enough signal, together, for a width."""

    start_deg: float
    end_deg: float
    width_deg: Estimate
    linear_density: Estimate


@dataclass(frozen=True)
class Tail:
    name: str
    track: Track
    """From the cluster's centre to the tail's tip."""
    start_deg: float
    position_angle_deg: float
    significance: float
    """In Gaussian sigma, with the whole search allowed for."""
    length_errors_deg: tuple[float, float]
    """How much shorter, and how much longer, it may be, at 68%."""
    length_is_lower_limit: bool
    """Whether the usable sky runs out before the data can show that the tail has ended."""
    width_deg: Estimate
    """One width fitted to the whole tail, which its narrow, bright parts rule."""
    linear_density: Estimate
    bins: tuple[Bin, ...]
    features: tuple[Feature, ...]
    stretches: tuple[Stretch, ...] = ()
    width_varies: bool = False
    """Whether the stretches' widths differ by more than chance."""
    side: Side | None = None

    @property
    def stars(self) -> Estimate:
        """The stars beyond the cluster's radius, counting those that holes would hide."""
        length = self.track.length_deg - self.start_deg
        return Estimate(self.linear_density.value * length, self.linear_density.error * length)

    def surface_density(self, x: Floats, y: Floats) -> Floats:
        """Return the fitted tail's stars per square degree at plane positions."""
        distances = [each.distance_deg for each in self.bins]
        widths = [each.width_deg.value for each in self.bins]
        # Each bin's density is noisy, so it is drawn toward the mean by its error.
        mean = self.linear_density.value
        values, errors = np.transpose([list(vars(b.linear_density).values()) for b in self.bins])
        # A bin's own density counts for half when the mean stands at 2 sigma in that bin.
        trust = np.nan_to_num(mean**2 / (mean**2 + 4 * errors**2))
        densities = np.maximum(mean + trust * np.nan_to_num(values - mean), 0)
        along, across = self.track.coordinates(x, y, 4 * max(widths))
        width = np.interp(along, distances, widths)
        peak = np.interp(along, distances, densities) / (np.sqrt(2 * np.pi) * width)
        inside = (along > 0) & (along < self.track.length_deg)
        return np.where(inside, peak * np.exp(-0.5 * (across / width) ** 2), 0)


@dataclass(frozen=True)
class Completeness:
    density_per_deg: float
    length_deg: float
    width_deg: float
    trials: int
    found: int
    stars: int | None = None
    """If they were sprayed along the orbit, how many stars each had."""


@dataclass(frozen=True)
class Debris:
    """All the stars beyond the cluster, tails included."""

    significance: float
    stars: Estimate


@dataclass(frozen=True)
class SeedReport:
    used: int
    set_aside: tuple[str, ...]
    """Those that disagree with the rest, or lie too far from them."""
    missing: tuple[str, ...]
    """Those that are not among the catalogue's stars."""


@dataclass(frozen=True)
class FittedMembers:
    """The stars that a star-by-star fit gives any chance, in order of `places`."""

    places: NDArray[np.complexfloating[Any]]
    """RA, plus i times Dec."""
    odds: Floats
    component: Ints
    """The number of its tail, or one more than the last for other debris."""
    motions: Floats
    """pmra and pmdec."""

    @property
    def chance(self) -> Floats:
        return self.odds / (1 + self.odds)

    def likeliest_last(self, least: float) -> Ints:
        return np.argsort(self.odds)[np.sum(self.chance < least) :]

    def find(self, stars: Stars) -> tuple[Bools, Ints]:
        """Return which of the stars are here, and their rows."""
        places = stars.ra + 1j * stars.dec
        rows = np.searchsorted(self.places, places)
        here = np.append(self.places, np.nan)[rows] == places
        return here, rows[here]

    def odds_of(self, stars: Stars, components: int = 3) -> Floats:
        """Return the odds against the field, as (components, stars)."""
        odds, (here, rows) = np.zeros((components, len(stars))), self.find(stars)
        odds[self.component[rows], here] = self.odds[rows]
        return odds


@dataclass(frozen=True)
class Tracing(Record):
    tails: tuple[Tail, ...]
    response: Response
    scatter: float
    """The field's scatter in units of shot noise."""
    noise_per_deg: float
    """The linear density at which one degree of a tail 0.15 deg wide stands at 1 sigma."""
    reach_deg: float
    """Roughly how far the catalogue extends beyond the cluster's edge."""
    limit: Completeness | None = None
    """If no tails were found, the faintest injected ones that were found 9 times in 10."""
    searched: bool = True
    """False if the catalogue ends too near the cluster to hold a tail."""
    population: TailPopulation | None = None
    """What the second pass learned. `response` stays that of the first weights."""
    orbit: SkyOrbit | None = None
    frame: StreamFrame | None = None
    debris: Debris | None = None
    star_by_star: bool = False
    """Whether the search used each star's own likelihood, and not a map of weights."""
    start_deg: float = 0.0
    """Where such a search began."""
    members: FittedMembers | None = None
    """Those that such a search found."""
    seeds: SeedReport | None = None
    notes: tuple[str, ...] = ()


def as_sigma(log_bayes: float) -> float:
    """Return the Gaussian sigma of a chance of 1 in the Bayes factor."""
    return float(-ndtri_exp(-log_bayes))


def northward(tail: Tail) -> float:
    """The order in which tails are listed."""
    return float(-np.cos(np.radians(tail.position_angle_deg)))
