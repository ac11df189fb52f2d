"""Stellar populations with known densities in dereddened ugriz, fitted to real SDSS stars.

Each has `sample(n, rng)` and an exact `log_density(mags)`, for 14 <= r <= 22.
"""

from skysieve.simulate.stars import fitted
from skysieve.simulate.stars.photometry import Population

FIELD = Population(fitted.FIELD)
"""The point sources around Pal 5. Its `total` is their number per square degree."""
PAL5 = Population(fitted.PAL5)
"""A distant cluster: giants, and a turn-off at r = 20.3."""
M13 = Population(fitted.M13)
"""A near cluster: a turn-off at r = 18.3, and almost four magnitudes of main sequence."""
