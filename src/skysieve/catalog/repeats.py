"""Finding the rows that repeat an earlier star, in 8 bytes a star.

Exact copies are found as the catalogue streams by. The keys that find them sort by position, so
they also show which few stars have a close neighbour. Only those are read back and compared.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import pyarrow as pa

from skysieve.arrays import Bools, Floats, Ints
from skysieve.catalog.columns.identity import Keys, SeenKeys, combined_keys, id_keys
from skysieve.catalog.stars import numbers_in, read_region_batches
from skysieve.sky.projection import separation_deg
from skysieve.storage import PathLike

# Some surveys number objects afresh in each brick or chip, so a repeat must also be this close.
_REACH_DEG = 1 / 3600
# Two measurements of one star usually agree within half the reach, and within this.
_ALIKE_MAG = 0.2
# Chance gives three unlike pairs or more for each alike one, so it very seldom builds this lead.
_LEAD_OF_ALIKE_PAIRS = 5
# The faintest stars scatter several times more than the average. Rounding adds to that.
_SCATTERS, _ROUNDING_MAG, _ROUNDING_DEG = 10, 0.01, 1e-5
# A smaller identifier may be a row's number, which neighbours in two files can share.
_MOST_ROWS = 10**8
# Enough for a star that is in every file that meets at a corner, and for its companions.
_NEIGHBOURS = 8
# A key holds a zone of Dec one reach high in 20 bits, RA in steps of 0.3", and a hash.
_RA_BITS = _HASH_BITS = 22
_ZONE = 1 << _RA_BITS
# So that the arrays of one step stay in the processor's cache.
_KEYS_AT_ONCE = 1 << 15


@dataclass(frozen=True)
class WrittenStars:
    """Some of the stars in the regions' files."""

    region: Ints
    row: Ints
    file: Ints
    """Which of the catalogue's files each came from."""
    id_key: Keys
    has_id: Bools
    ra: Floats
    dec: Floats
    mags: Floats

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def apart_deg(self, first: Ints, second: Ints) -> Floats:
        return separation_deg(self.ra[first], self.dec[first], self.ra[second], self.dec[second])

    def apart_mag(self, first: Ints, second: Ints) -> Floats:
        """Return the difference that half of the bands are within. A faint band is often not."""
        differences = np.sort(np.abs(self.mags[first] - self.mags[second]))
        middle = (np.isfinite(differences).sum(axis=1) - 1) // 2
        return np.take_along_axis(differences, middle[:, None], axis=1).ravel()


class Repeats:
    def __init__(self, magnitude_columns: Sequence[str]) -> None:
        self._mags = magnitude_columns
        self._seen = SeenKeys()

    def exact_copies(self, stars: pa.RecordBatch) -> Bools:
        """Return which stars have the position and magnitudes of an earlier one."""
        ra, dec, *mags = (numbers_in(stars, name) for name in ("ra", "dec", *self._mags))
        keys = np.empty(len(stars), np.uint64)
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            at = slice(start, start + _KEYS_AT_ONCE)
            hashed = combined_keys(*(column[at] for column in (ra, dec, *mags)))
            keys[at] = _cells(ra[at], dec[at]).view(np.uint64) << np.uint64(_HASH_BITS)
            keys[at] |= hashed >> np.uint64(64 - _HASH_BITS)
        return self._seen.add(keys)

    def near_copies(self, regions: Sequence[PathLike], file_ends: Ints) -> WrittenStars:
        """Return the other repeats. `file_ends` counts each region's rows after each file."""
        cells = _crowded_cells(self._seen.drain())
        # A table is quicker than a search, and the few other stars that it lets in do no harm.
        wanted = np.zeros(4 * file_ends[-1].sum() + 1, bool)
        wanted[cells % len(wanted)] = True
        stars = self._read_back(regions if len(cells) else (), file_ends, wanted)
        stars = stars[np.argsort(stars.file, kind="stable")]
        return stars[_named_before(stars) | _measured_before(stars)]

    def _read_back(
        self, regions: Sequence[PathLike], file_ends: Ints, wanted: Bools
    ) -> WrittenStars:
        kinds = (int, int, int, np.uint64, bool, float, float)
        parts = [(*(np.zeros(0, kind) for kind in kinds), np.zeros((0, len(self._mags)), "f4"))]
        for region, path in enumerate(regions):
            start = 0
            for batch in read_region_batches(path, ["id", "ra", "dec", *self._mags]):
                ra, dec = numbers_in(batch, "ra"), numbers_in(batch, "dec")
                at = np.flatnonzero(wanted[_cells(ra, dec) % len(wanted)])
                ids, rows = batch["id"].take(at), start + at
                files = np.searchsorted(file_ends[:, region], rows, side="right")
                mags = np.column_stack([numbers_in(batch, name)[at] for name in self._mags])
                named = id_keys(ids), np.asarray(ids.is_valid())
                parts.append((np.full(len(at), region), rows, files, *named, ra[at], dec[at], mags))
                start += len(batch)
        return WrittenStars(*map(np.concatenate, zip(*parts, strict=True)))


def _cells(ra: Floats, dec: Floats) -> Ints:
    zones = ((dec + 90) / _REACH_DEG).astype(np.int64)
    return zones * _ZONE + (ra * (_ZONE / 360)).astype(np.int64)


def _reach_in_steps(cells: Ints) -> Ints:
    """Return the most steps of RA by which a neighbour can differ, for cells in order."""
    zones = np.arange(cells[0] >> _RA_BITS, (cells[-1] >> _RA_BITS) + 1)
    farthest_dec = np.minimum(np.abs(zones * _REACH_DEG - 90) + 2 * _REACH_DEG, 90)
    reach_deg = np.minimum(_REACH_DEG / np.cos(np.radians(farthest_dec)), 180)
    steps = (reach_deg * _ZONE / 360).astype(np.int64) + 1
    return np.asarray(steps[(cells >> _RA_BITS) - zones[0]])


def _crowded_cells(keys: Keys) -> Ints:
    """Return the cells of the stars that may have another within reach."""
    found = [np.zeros(0, np.int64)]
    for start in range(0, len(keys), _KEYS_AT_ONCE):
        last = int(keys[min(start + _KEYS_AT_ONCE, len(keys)) - 1]) >> _HASH_BITS
        end = np.searchsorted(keys, np.uint64((last + 2 * _ZONE) << _HASH_BITS))
        cells = (keys[start:end] >> np.uint64(_HASH_BITS)).view(np.int64)
        steps, reach = cells & (_ZONE - 1), _reach_in_steps(cells)
        crowded = (steps < reach) | (steps >= _ZONE - reach)
        # Twice the reach, so that of several neighbours in the next zone only one need be found.
        beside = np.flatnonzero(np.diff(cells) <= 2 * reach[:-1])
        next_zone = np.searchsorted(cells, cells + _ZONE - reach).clip(max=len(cells) - 1)
        below = np.flatnonzero(np.abs(cells[next_zone] - cells - _ZONE) <= reach)
        crowded[np.concatenate([beside, beside + 1, below, next_zone[below]])] = True
        found.append(cells[crowded])
    return np.concatenate(found)


def _named_before(stars: WrittenStars) -> Bools:
    """Return which stars have the identifier of an earlier one within reach."""
    order = np.lexsort((stars.dec, stars.id_key))
    order = order[stars.has_id[order]]
    first, second = order[:-1], order[1:]
    same = stars.id_key[first] == stars.id_key[second]
    same &= stars.apart_deg(first, second) <= _REACH_DEG
    may_count_rows = stars.id_key[first] < _MOST_ROWS
    same &= ~may_count_rows | (stars.apart_mag(first, second) <= _ALIKE_MAG)
    repeated = stars.has_id.copy()
    if len(order):
        repeated[np.minimum.reduceat(order, np.flatnonzero(np.r_[True, ~same]))] = False
    return repeated


def _measured_before(stars: WrittenStars) -> Bools:
    """Return which stars are the nearest match of one in an earlier file that overlaps theirs.

    Two files overlap if most of their close pairs are alike in place and brightness. The close
    pairs of a crowded field are not.
    """
    repeated = np.zeros(len(stars.file), bool)
    if len(np.unique(stars.file)) < 2:
        return repeated
    earlier, later = _nearest_in_later_files(stars)
    # Where identifiers match, they have settled it, and another identifier is another star.
    unsettled = (stars.id_key[earlier] != stars.id_key[later]) | ~stars.has_id[later]
    earlier, later = earlier[unsettled], later[unsettled]
    apart_mag, apart_deg = stars.apart_mag(earlier, later), stars.apart_deg(earlier, later)
    alike = (apart_mag <= _ALIKE_MAG) & (apart_deg <= _REACH_DEG / 2)
    file_pairs = stars.file[earlier] * (stars.file[-1] + 1) + stars.file[later]
    which = np.unique(file_pairs, return_inverse=True)[1]
    alike_count = np.bincount(which, alike)[which]
    same = 2 * alike_count - np.bincount(which)[which] >= _LEAD_OF_ALIKE_PAIRS
    for apart, rounding in ((apart_mag, _ROUNDING_MAG), (apart_deg, _ROUNDING_DEG)):
        usual = np.bincount(which, np.where(alike, apart, 0))[which] / alike_count.clip(1)
        same &= apart <= _SCATTERS * usual + rounding
    repeated[later[same]] = True
    return repeated


def _nearest_in_later_files(stars: WrittenStars) -> tuple[Ints, Ints]:
    """Pair each star with its nearest within reach in each later file."""
    cells = _cells(stars.ra, stars.dec)
    order = np.argsort(cells)
    cells, pairs = cells[order], []
    for start in range(0, len(cells), _KEYS_AT_ONCE):
        some, found = cells[start : start + _KEYS_AT_ONCE], []
        reach = _reach_in_steps(some)
        # Across RA 0, a neighbour's cell seems to be one zone further.
        for centre in (some + zones * _ZONE for zones in range(-2, 3)):
            first, end = (np.searchsorted(cells, centre + side) for side in (-reach, reach + 1))
            for rank in range(_NEIGHBOURS):
                at = np.flatnonzero(first + rank < end)
                found.append(order[np.array([start + at, first[at] + rank])])
        both = np.concatenate(found, axis=1)
        earlier, later = both[:, stars.file[both[0]] < stars.file[both[1]]]
        apart = stars.apart_deg(earlier, later)
        near = np.argsort(apart)[: (apart <= _REACH_DEG).sum()]
        star_and_file = earlier[near] * (stars.file[-1] + 1) + stars.file[later[near]]
        nearest = near[np.unique(star_and_file, return_index=True)[1]]
        pairs.append([earlier[nearest], later[nearest]])
    earlier, later = np.concatenate(pairs, axis=1)
    return earlier, later
