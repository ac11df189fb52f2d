"""A stream as the growth leaves it."""

from dataclasses import dataclass

from skysieve.arrays import Floats
from skysieve.catalog.stars import Stars
from skysieve.tails.debris.fitter import StreamFit
from skysieve.tails.debris.picks import Sieve
from skysieve.tails.tail import SeedReport


@dataclass(frozen=True)
class GrownStream:
    fit: StreamFit
    sieve: Sieve
    field_density: Floats
    log_bayes: float
    members: Stars
    """`brought_back` to the distance at the origin."""
    weights: Floats
    seeds: Stars
    """Those that it was grown from."""
    report: SeedReport
