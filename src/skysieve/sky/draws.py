"""Random numbers tied to a star's position, so that row order and regions cannot change a draw."""

import zlib

import numpy as np

from skysieve.arrays import Floats

# A prime number of steps keeps decimal coordinates away from the steps' edges.
_STEPS_PER_DEG = 100_003


def position_draws(ra: Floats, dec: Floats, seed: int, purpose: str) -> Floats:
    """Return a uniform number in [0, 1) per star. Each `purpose` is an independent draw."""
    column = (ra * _STEPS_PER_DEG).astype(np.int64).view(np.uint64)
    row = ((dec + 90) * _STEPS_PER_DEG).astype(np.int64).view(np.uint64)
    salt = np.random.SeedSequence([seed, zlib.crc32(purpose.encode())]).generate_state(1, np.uint64)
    state = (column << np.uint64(32) | row) + salt
    # The SplitMix64 finaliser (Steele, Lea & Flood 2014).
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state ^= state >> np.uint64(shift)
        state *= np.uint64(multiplier)
    state ^= state >> np.uint64(31)
    draws: Floats = (state >> np.uint64(11)) * 2.0**-53
    return draws
