"""A random sample of a stream, in bounded memory."""

import numpy as np

from skysieve.arrays import Floats, Ints


class Reservoir:
    """Keeps up to `size` rows. Which ones does not depend on how the stream is cut into batches."""

    def __init__(self, size: int, seed: int) -> None:
        self._size, self._rng = size, np.random.default_rng(seed)
        self._parts: list[tuple[Floats, Floats]] = []
        self._highest = 1.0

    def chances(self, count: int) -> tuple[Ints, Floats]:
        """Draw for the next `count` rows. Return those that may stay, and their draws."""
        draws = self._rng.random(count)
        rows = np.flatnonzero(draws <= self._highest)
        return rows, draws[rows]

    def add(self, rows: Floats, draws: Floats) -> None:
        self._parts.append((rows, draws))
        if sum(len(draws) for _, draws in self._parts) > 2 * self._size:
            self._highest = self._trim()[1][-1]

    def _trim(self) -> tuple[Floats, Floats]:
        rows, draws = map(np.concatenate, zip(*self._parts, strict=True))
        kept = np.argsort(draws)[: self._size]
        self._parts = [(rows[kept], draws[kept])]
        return self._parts[0]

    def rows(self) -> Floats:
        """Return the sample, in random order. Something must have been added, if only no rows."""
        return self._trim()[0]
