"""The built-in simulated survey of Palomar 5: a catalogue in SkyServer's layout, and its truth.

survey = Survey(SimulatedStars(simulate="pal5", ra=(227, 231), dec=(-2, 2)), seed=1)
catalog, components = survey.tables()
truth = survey.truth()
"""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import chain, product
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from skysieve.arrays import Bools, Floats
from skysieve.config.simulation import SimulatedStars
from skysieve.errors import InputError
from skysieve.simulate.stars.area import PIXEL_DEG, Area
from skysieve.simulate.stars.clusters import M5_CLUSTER, PAL5_CLUSTER, TAILS, TrueTail
from skysieve.simulate.stars.conditions import AREA, COLUMNS, M5_PLANE, PAL5_PLANE, ROWS, Conditions
from skysieve.simulate.stars.measurement import detected, measure
from skysieve.simulate.stars.pal5 import pal5_scene
from skysieve.simulate.stars.scene import Scene, Sources
from skysieve.sky.projection import Projection
from skysieve.storage import PathLike

_FIRST_ID = 1_237_648_000_000_000_000
_IDS_PER_PATCH = 2**32
_PATCH_PIXELS = 40
_ROW_GROUP = 250_000
_CONDITIONS, _CLUSTERS, _FIELD = range(3)

Tables = tuple[pa.Table, pa.Table]


@dataclass(frozen=True)
class Survey:
    """Each patch of sky has its own random stream, so a box holds the whole survey's own rows."""

    settings: SimulatedStars
    seed: int = 0

    @cached_property
    def conditions(self) -> Conditions:
        return Conditions.draw(self._rng(_CONDITIONS))

    @cached_property
    def scene(self) -> Scene:
        return pal5_scene(self.settings, self.conditions, self._passes)

    @property
    def projection(self) -> Projection:
        """The plane about the cluster, wherever it has been moved to."""
        return self.scene.moved_to or PAL5_PLANE

    def covers(self, ra: Floats, dec: Floats) -> Bools:
        """Whether the catalogue covers each of these positions."""
        if self.settings.moved_to:
            ra, dec = PAL5_PLANE.to_sky(*self.projection.to_plane(ra, dec))
        return self._in_box(ra, dec) & self.scene.covers(ra, dec)

    def batches(self, threads: int = 1) -> Iterator[Tables]:
        """Yield the catalogue patch by patch, each with its sources' true components."""
        settings = self.settings
        members = self.scene.draw_groups(self._rng(_CLUSTERS))
        rows, columns = (
            range(first // _PATCH_PIXELS, last // _PATCH_PIXELS + 1)
            for first, last in AREA.pixel_of(np.array(settings.ra), np.array(settings.dec))
        )
        patches, empty = list(product(rows, columns, range(self._passes))), True
        with ThreadPoolExecutor(threads) as pool:
            for start in range(0, len(patches), threads):
                group = patches[start : start + threads]
                for tables in pool.map(lambda patch: self._patch(patch, members), group):
                    if tables and len(tables[0]):
                        empty = False
                        yield tables
        if empty:
            raise InputError(
                f"The simulated survey has no sources at RA {list(settings.ra)}, Dec "
                f"{list(settings.dec)}. Its cluster is at {PAL5_PLANE.ra}, {PAL5_PLANE.dec}."
            )

    def tables(self) -> Tables:
        """Return the whole catalogue, and `objID` with the true `component` of each row."""
        return _joined(list(self.batches()))

    def write(self, catalog: PathLike, components: PathLike, threads: int = 1) -> int:
        """Stream both tables to Parquet files, and return the number of sources."""
        groups, total = _row_groups(self.batches(threads)), 0
        first = next(groups)
        # Noise does not compress, but the columns that follow the dust map do.
        repetitive = [name for name in first[0].column_names if name.startswith(("ext", "type"))]
        options = {"compression": "none", "column_encoding": {"objID": "DELTA_BINARY_PACKED"}}
        with (
            pq.ParquetWriter(
                catalog, first[0].schema, use_dictionary=repetitive, **options
            ) as rows,
            pq.ParquetWriter(
                components, first[1].schema, use_dictionary=["component"], **options
            ) as kinds,
        ):
            for group in chain([first], groups):
                rows.write_table(group[0])
                kinds.write_table(group[1])
                total += len(group[0])
        return total

    def truth(self) -> dict[str, Any]:
        """Return what was put in. Star counts are those expected to pass the usual cuts."""
        density, centre = self.settings.density, self.projection
        holes, boxes = self.conditions.holes.circles, self.conditions.holes.boxes
        m5_ra, m5_dec = self.scene.moved(np.array(M5_PLANE.ra), np.array(M5_PLANE.dec))
        hole_ra, hole_dec = self.scene.moved(holes[:, 0], holes[:, 1])
        corner_ra, corner_dec = self.scene.moved(boxes[:, [0, 1, 1, 0]], boxes[:, [2, 2, 3, 3]])
        return {
            "simulated": True,
            "seed": self.seed,
            "settings": self.settings.model_dump(mode="json"),
            "cluster": {"ra": centre.ra % 360, "dec": centre.dec}
            | asdict(PAL5_CLUSTER)
            | {"stars": density * PAL5_CLUSTER.stars},
            "m5": {"ra": m5_ra, "dec": m5_dec}
            | asdict(M5_CLUSTER)
            | {"stars": density * M5_CLUSTER.stars},
            "tails": [self._tail_truth(tail) for tail in TAILS if self.settings.tail_strength],
            "round_holes": {"ra": hole_ra, "dec": hole_dec, "radius_deg": holes[:, 2]},
            "box_holes": {"corner_ra": corner_ra, "corner_dec": corner_dec},
        }

    def _tail_truth(self, tail: TrueTail) -> dict[str, Any]:
        every = slice(None, None, 5)
        ra, dec = self.projection.to_sky(tail.track.x[every], tail.track.y[every])
        strength = self.settings.density * self.settings.tail_strength
        return {
            "name": tail.name,
            "main_length_deg": tail.main_length_deg,
            "distance_deg": tail.distance_deg[every],
            "ra": ra,
            "dec": dec,
            "covered": self.covers(ra, dec),
            "width_deg": tail.width_deg[every],
            "stars_per_deg": strength * tail.stars_per_deg[every],
            "clumps": [
                dict(zip(("distance_deg", "length_deg", "excess"), clump, strict=True))
                for clump in tail.clumps
            ],
        }

    @property
    def _passes(self) -> int:
        """A dense survey fills each patch in several passes, so that memory stays flat."""
        return math.ceil(self.settings.density * (1 + 3 * self.settings.galaxies) / 4)

    def _rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=stream))

    def _in_box(self, ra: Floats, dec: Floats) -> Bools:
        return Area(self.settings.ra, self.settings.dec).contains(ra, dec)

    def _patch(self, patch: tuple[int, int, int], members: Sources) -> Tables | None:
        row, column, turn = patch
        scene, conditions = self.scene, self.conditions
        number = (turn * ROWS + row) * COLUMNS + column
        rows, columns = np.indices((_PATCH_PIXELS, _PATCH_PIXELS)).reshape(2, -1)
        rows, columns = rows + row * _PATCH_PIXELS, columns + column * _PATCH_PIXELS
        corners = np.array([[-1], [1]]) * PIXEL_DEG / 2
        ra, dec = AREA.centres(rows, columns)
        seen = scene.outline(ra - PIXEL_DEG, dec + corners)
        rows, columns = rows[seen.any(axis=0)], columns[seen.any(axis=0)]
        if not len(rows):
            return None

        rng = self._rng(_FIELD, number)
        member_row, member_column = AREA.pixel_of(members.ra, members.dec)
        here = (member_row // _PATCH_PIXELS == row) & (member_column // _PATCH_PIXELS == column)
        here &= np.arange(len(members)) % self._passes == turn
        sources = Sources.concatenate([*scene.draw_field(rows, columns, rng), members.where(here)])
        found = detected(sources, conditions, rng) & scene.covers(sources.ra, sources.dec)
        # Shuffled before they are numbered, so that neither order nor id tells the component.
        sources = sources[rng.permutation(np.flatnonzero(found))]
        ids = _FIRST_ID + number * _IDS_PER_PATCH + np.arange(len(sources))

        ra, dec = scene.moved(sources.ra, sources.dec)
        is_galaxy = sources.component == scene.components.index("galaxy")
        catalog = pa.table(
            {"objID": ids, "ra": ra, "dec": dec, **measure(sources, is_galaxy, conditions, rng)}
        )
        component = pa.DictionaryArray.from_arrays(sources.component, scene.components)
        components = pa.table({"objID": ids, "component": component})
        inside = self._in_box(sources.ra, sources.dec)
        if inside.all():
            return catalog, components
        return catalog.filter(inside), components.filter(inside)


def _row_groups(batches: Iterator[Tables]) -> Iterator[Tables]:
    """Join small patches, since readers pay for each row group."""
    pending: list[Tables] = []
    for batch in batches:
        if sum(len(catalog) for catalog, _ in pending) >= _ROW_GROUP:
            yield _joined(pending)
            pending = []
        pending.append(batch)
    yield _joined(pending)


def _joined(batches: list[Tables]) -> Tables:
    catalog, components = map(pa.concat_tables, zip(*batches, strict=True))
    return catalog, components
