"""Random splits of a training set, in which all the rows of one object stay together."""

from dataclasses import dataclass

import numpy as np

from skysieve.arrays import Bools, Ints


def shuffled_places(object_keys: Ints, seed: int | tuple[int, ...]) -> Ints:
    """Return each row's object's place in a random order of the objects."""
    objects, index = np.unique(object_keys, return_inverse=True)
    places: Ints = np.random.default_rng(seed).permutation(len(objects))[index]
    return places


@dataclass(frozen=True)
class Split:
    training: Bools
    validation: Bools
    test: Bools


@dataclass(frozen=True)
class SetSizes:
    training: int
    validation: int
    test: int

    def split(self, places: Ints, members: Bools) -> Split:
        """Split `members` in these sizes, or in these proportions if there are too few."""
        objects, index = np.unique(places[members], return_inverse=True)
        scale = min(1, len(objects) / (self.training + self.validation + self.test))
        edges = np.round(scale * np.cumsum([self.training, self.validation]))
        part = np.full(len(places), -1)
        part[members] = np.digitize(index, edges)
        return Split(part == 0, part == 1, part == 2)
