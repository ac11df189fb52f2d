"""The user's likely members, read from a file and found in the catalogue."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.spatial import cKDTree

from skysieve.arrays import Floats
from skysieve.catalog.columns.aliases import meaning_of
from skysieve.catalog.columns.identity import read_ids
from skysieve.catalog.columns.positions import read_positions
from skysieve.catalog.columns.roles import listing
from skysieve.catalog.columns.rows import open_catalog
from skysieve.catalog.formats.layout import count_numbers
from skysieve.catalog.stars import Stars, read_region_batches
from skysieve.config.catalog import PhotometrySettings
from skysieve.errors import InputError
from skysieve.sky.frame import unit_vectors
from skysieve.storage import PathLike

LEAST_SEEDS, MOST_SEEDS = 5, 5000
# Allows for positions of another epoch, or rounded to three decimals.
_MATCH_ARCSEC = 3.0
# An identifier that is matched this far from its seed's position is another catalogue's.
_SAME_STAR_ARCSEC = 60.0
_TITLE_LINES = 10


@dataclass(frozen=True)
class SeedList:
    ids: list[str | None]
    places: Floats
    """RA and Dec, or NaN."""

    @classmethod
    def read(cls, path: str) -> Self:
        plain = _without_positions(path)
        ids: list[str | None] = [*(plain or ())]
        places = [np.full((2, len(ids)), np.nan)]
        if plain is None:
            for rows in open_catalog(path, {}, PhotometrySettings()).file.stream():
                found = read_ids(rows)
                ids += found.cast(pa.string()).to_pylist() if found else [None] * len(rows)
                places.append(np.array(read_positions(rows) or np.full((2, len(rows)), np.nan)))
                if len(ids) > MOST_SEEDS:
                    break
        if len(ids) > MOST_SEEDS:
            raise InputError(f"tails.stream.members: {path} lists over {MOST_SEEDS:,} stars.")
        seeds = cls(ids, np.hstack(places))
        if not (any(ids) or np.isfinite(seeds.places).any()):
            raise InputError(
                f"tails.stream.members: {path} has neither `ra` and `dec`, nor identifiers with "
                "all their digits in a column such as `source_id` or `id`."
            )
        return seeds

    def label(self, row: int) -> str:
        return self.ids[row] or "RA {:.4f}, Dec {:+.4f}".format(*self.places[:, row])


def _without_positions(path: str) -> list[str] | None:
    """Read a text file of identifiers alone. The catalogue's reader needs rows of numbers."""
    try:
        lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        return None
    lines = [line for line in lines if not line.startswith(("# ", "```"))]
    rows = [[cell.strip(' "') for cell in re.split(r"[,;|\t]", line)] for line in lines]
    if any(
        line.startswith("<") or count_numbers(re.split(r"[\s,;|]+", line)) > 1 for line in lines
    ):
        return None
    column = 0
    for number, cells in enumerate(rows[:_TITLE_LINES]):
        meanings = (meaning_of(cell.lstrip("#")) for cell in cells)
        if named := [n for n, each in enumerate(meanings) if each and each.role == "id"]:
            rows, column = rows[number + 1 :], named[0]
            break
    cells = [row[column].removesuffix(".0") for row in rows if row[column:] and row[column]]
    if rounded := [cell for cell in cells if re.fullmatch(r"\d\.\d+[eE]\+?\d+", cell)]:
        raise InputError(f"{path}: the identifier {rounded[0]} has lost digits. Save it as text.")
    return cells


@dataclass(frozen=True)
class Seeds:
    stars: Stars
    labels: tuple[str, ...]
    missing: tuple[str, ...]
    """Those that are not among the catalogue's stars."""


def find_seeds(path: str, regions: Sequence[PathLike]) -> Seeds:
    """Match by identifier, or else by position."""
    wanted = SeedList.read(path)
    targets, ids = unit_vectors(*wanted.places).T, pa.array(wanted.ids, pa.string())
    placed = np.flatnonzero(np.isfinite(targets).all(axis=1))
    tree, reach = cKDTree(targets[placed]), np.radians(_MATCH_ARCSEC / 3600)
    parts, matches, count = [], [], 0
    for batch in (batch for region in regions for batch in read_region_batches(region)):
        stars = Stars.from_arrow(batch)
        vectors = unit_vectors(stars.ra, stars.dec).T
        named = pc.index_in(batch["id"].cast(pa.string()), ids, skip_nulls=True)
        named = np.asarray(named.fill_null(-1))
        gap, nearest = tree.query(vectors, distance_upper_bound=reach)
        rows = np.flatnonzero((named >= 0) | np.isfinite(gap))
        for number, row in enumerate(rows, count):
            apart = np.linalg.norm(vectors[row] - targets[named[row]])
            if named[row] >= 0 and not apart > np.radians(_SAME_STAR_ARCSEC / 3600):
                matches.append((-1.0, named[row], number))
            if np.isfinite(gap[row]):
                matches.append((gap[row], placed[nearest[row]], number))
        parts.append(stars[rows])
        count += len(rows)
    star_of = {seed: star for _, seed, star in sorted(matches, reverse=True)}
    seed_of = {star: seed for seed, star in sorted(star_of.items())}
    labels = tuple(wanted.label(seed) for seed in seed_of.values())
    # A seed that is listed twice is matched once.
    matched = {wanted.label(seed) for seed in star_of}
    usable = (n for n, name in enumerate(wanted.ids) if name or n in placed)
    missing = tuple(each for each in map(wanted.label, usable) if each not in matched)
    if len(seed_of) < LEAST_SEEDS:
        lost = f" These are not: {listing(missing, 10)}. Check the cuts." if missing else ""
        raise InputError(
            f"tails.stream.members: {len(seed_of)} of the stars in {path} are in the catalogue, "
            f"and at least {LEAST_SEEDS} are needed.{lost}"
        )
    stars = Stars.concatenate(parts)[list(seed_of)]
    order = np.lexsort((stars.dec, stars.ra))
    return Seeds(stars[order], tuple(labels[n] for n in order), missing)
