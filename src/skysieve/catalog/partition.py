"""From a catalogue's files to one file of stars per region, in one pass."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from skysieve.arrays import Ints
from skysieve.catalog.columns.astrometry import read_astrometry
from skysieve.catalog.columns.identity import common_id_type, merged_notes, read_ids
from skysieve.catalog.columns.rows import Rows, merged_mapping, open_catalog
from skysieve.catalog.cuts import CONCENTRATION_EDGES, PassedRows, Tally, select_stars
from skysieve.catalog.formats.cells import common_type, convert, natural_type
from skysieve.catalog.region_writer import RegionWriter, remove_rows
from skysieve.catalog.repeats import Repeats
from skysieve.catalog.star_files import StarFile, plan_stars
from skysieve.catalog.stars import INPUT_PREFIX, MAGNITUDE_PREFIX, REFERENCE_BAND_KEY
from skysieve.config.catalog import Columns, CutSettings, PhotometrySettings
from skysieve.errors import InputError
from skysieve.sky.regions import Regions
from skysieve.storage import PathLike
from skysieve.surveys import NO_LIMITS

REPEATED = "repeat of an earlier row"


class _TypesChangedError(Exception):
    """A later row does not fit the column types that the first rows suggested."""


@dataclass(frozen=True)
class _Types:
    id: pa.DataType | None
    """None if row numbers stand in."""
    inputs: dict[str, pa.DataType]


def _find_types(batches: Iterable[Rows]) -> _Types:
    inputs: dict[str, pa.DataType] = {}

    def ids() -> Iterator[pa.Array | None]:
        for rows in batches:
            for name, column in zip(rows.batch.schema.names, rows.batch.columns, strict=True):
                kind = natural_type(column, rows.file.table.untyped)
                inputs[name] = common_type(inputs.get(name, kind), kind)
            if len(rows):
                yield read_ids(rows)

    remaining = ids()
    id_type = common_id_type(remaining)
    for _ in remaining:
        pass
    return _Types(id_type, {n: pa.float64() if k == pa.null() else k for n, k in inputs.items()})


@dataclass(frozen=True)
class StarCatalog:
    """One or more files of stars, checked on their first rows."""

    files: Sequence[StarFile]
    cuts: CutSettings
    types: _Types
    likely_range: tuple[float, float]
    """The magnitude range that the first rows suggest."""

    @classmethod
    def open(
        cls,
        paths: Sequence[PathLike],
        columns: Columns | None = None,
        photometry: PhotometrySettings | None = None,
        cuts: CutSettings | None = None,
    ) -> "StarCatalog":
        photometry, cuts = photometry or PhotometrySettings(), cuts or CutSettings()
        files: list[StarFile] = []
        tally = Tally(Regions.tiles(1))

        def samples() -> Iterator[Rows]:
            for path in paths:
                sample = open_catalog(path, columns or {}, photometry)
                files.append(plan_stars(sample, photometry, cuts))
                _check_alike(files[0], files[-1])
                select_stars(sample, files[-1], cuts.max_concentration, NO_LIMITS, tally)
                yield sample

        types = _find_types(samples())
        return cls(files, cuts, types, files[0].limits.range(tally.magnitudes))

    @property
    def mapping(self) -> dict[str, str]:
        """Role to column name, for every column that is read."""
        return merged_mapping(plan.file for plan in self.files)

    @property
    def extras(self) -> tuple[str, ...]:
        """The quantities for `Stars.extras` that any of the files has."""
        return tuple(dict.fromkeys(name for plan in self.files for name in plan.extras))

    @property
    def notes(self) -> list[str]:
        return merged_notes(self.files, self.types.id)

    def partition(self, regions: Regions, outputs: Sequence[PathLike]) -> dict[str, Any]:
        """Write each star to its region's file, and return a summary for JSON.

        The catalogue is read again only if its first rows misled about a column's type or
        about the survey's depth.
        """
        try:
            tally, kept, missing = self._write(regions, outputs)
        except _TypesChangedError:
            types = _find_types(rows for plan in self.files for rows in plan.file.stream())
            if types == self.types:
                # A column mixes types that have no exact common one, such as -1 and 2^63.
                as_text = dict.fromkeys(types.inputs, pa.string())
                types = _Types(None if types.inputs == as_text else types.id, as_text)
            return replace(self, types=types).partition(regions, outputs)
        true_range = self.files[0].limits.range(tally.magnitudes)
        if true_range != self.likely_range:
            return replace(self, likely_range=true_range).partition(regions, outputs)
        return self._summary(tally, kept, missing)

    def _schema(self) -> pa.Schema:
        mags = [MAGNITUDE_PREFIX + band for band in self.files[0].bands]
        singles = (*mags, "cut_mag", "ebv", *self.extras)
        units = self.files[0].file.table.units
        return pa.schema(
            [
                ("id", self.types.id or pa.int64()),
                *(pa.field(name, pa.float64(), nullable=False) for name in ("ra", "dec")),
                *(pa.field(n, pa.float32(), nullable=False) for n in singles),
                *(
                    pa.field(INPUT_PREFIX + name, kind, metadata={"unit": units.get(name, "")})
                    for name, kind in self.types.inputs.items()
                ),
            ],
            metadata={REFERENCE_BAND_KEY: self.files[0].reference_band},
        )

    def _write(self, regions: Regions, outputs: Sequence[PathLike]) -> tuple[Tally, Ints, Ints]:
        mags = [MAGNITUDE_PREFIX + band for band in self.files[0].bands]
        tally, repeats, schema = Tally(regions), Repeats(mags), self._schema()
        missing, file_ends = np.zeros(len(mags), int), []
        with RegionWriter(outputs, schema) as writer:
            for plan in self.files:
                rows_before = tally.read
                for rows in plan.file.stream(ahead=pa.cpu_count() > 1):
                    chosen = select_stars(
                        rows, plan, self.cuts.max_concentration, self.likely_range, tally
                    )
                    stars = self._stars(rows.take(chosen.index), plan, chosen, rows_before, schema)
                    owners, repeated = chosen.owners, repeats.exact_copies(stars)
                    tally.count(REPEATED, owners[repeated])
                    if repeated.any():
                        stars, owners = stars.filter(~repeated), owners[~repeated]
                    missing += [np.isnan(stars[name]).sum() for name in mags]
                    writer.add(stars, owners)
                file_ends.append(writer.counts.copy())
            writer.flush()
        near = repeats.near_copies(outputs, np.array(file_ends))
        tally.count(REPEATED, near.region)
        for region in np.unique(near.region):
            remove_rows(outputs[region], near.row[near.region == region])
        kept = writer.counts - np.bincount(near.region, minlength=len(outputs))
        return tally, kept, missing - np.isnan(near.mags).sum(axis=0)

    def _stars(
        self, rows: Rows, plan: StarFile, chosen: PassedRows, rows_before: int, schema: pa.Schema
    ) -> pa.RecordBatch:
        inputs = {
            name: convert(rows.batch[name], kind)
            if name in rows.file.names
            else pa.nulls(len(rows), kind)
            for name, kind in self.types.inputs.items()
        }
        ids = pa.array(rows.index + rows_before)
        if self.types.id is not None:
            ids = read_ids(rows)
            ids = None if ids is None else convert(ids, self.types.id)
        if ids is None or any(column is None for column in inputs.values()):
            raise _TypesChangedError
        if rows.file.table.untyped:
            rows = replace(rows, batch=pa.record_batch(inputs))
        mags = [plan.mag(rows, band) for band in plan.bands]
        own = [ids, chosen.ra, chosen.dec, *mags, chosen.cut_mag, plan.ebv(rows)]
        own += [read_astrometry(rows, name) for name in self.extras]
        return pa.record_batch([*own, *inputs.values()], schema=schema)

    def _summary(self, tally: Tally, kept: Ints, missing: Ints) -> dict[str, Any]:
        first, names = self.files[0], tally.regions.names
        notes = self.notes + first.limits.notes(tally.magnitudes)
        if repeats := int(np.sum(tally.removed.get(REPEATED, 0))):
            notes.append(f"{repeats:,} rows repeat an earlier star, and were left out.")
        has_histogram = any(counts.any() for counts in tally.concentrations.values())
        return {
            "bands": first.bands,
            "reference_band": first.reference_band,
            "magnitude_range": first.limits.span(tally.magnitudes),
            "extras": self.extras,
            "sources": tally.read,
            "stars": int(kept.sum()),
            "mapping": self.mapping,
            "notes": notes,
            "unplaced": tally.unplaced,
            "cuts": [
                {"cut": cut, "removed": dict(zip(names, counts.tolist(), strict=True))}
                for cut, counts in tally.removed.items()
            ],
            "kept": dict(zip(names, kept.tolist(), strict=True)),
            "missing": dict(zip(first.bands, missing.tolist(), strict=True)),
            "ra_range": tally.ra_range,
            "concentration": {
                "edges": CONCENTRATION_EDGES.round(6),
                **tally.concentrations,
                "limit": self.cuts.max_concentration,
            }
            if has_histogram
            else None,
        }


def _check_alike(first: StarFile, other: StarFile) -> None:
    """Files that differ in photometry would put false edges in the map."""
    one, another = first.describe_photometry(), other.describe_photometry()
    if one != another:
        raise InputError(
            f"The files do not hold the same photometry: {first.file.path} has {one}, "
            f"and {other.file.path} has {another}. Choose what they share with "
            "`photometry.bands` and `photometry.star_magnitudes`."
        )


def check_stars_remain(summary: dict[str, Any], cluster_ra: float | None = None) -> None:
    """Refuse a catalogue with RA in hours, or one that the cuts have emptied."""
    low, high = summary["ra_range"]
    if cluster_ra is not None and summary["sources"] and high <= 24:
        ra = cluster_ra % 360
        covered = any(low - 1 <= turn <= high + 1 for turn in (ra, ra - 360))
        if not covered and low - 0.1 <= ra / 15 <= high + 0.1:
            name = summary["mapping"].get("ra", "ra")
            raise InputError(
                f"Column `{name}` seems to be in hours: all {summary['sources']:,} values lie "
                f"between {low:.4f} and {high:.4f}, and the cluster is near RA {ra:g} deg = "
                f"{ra / 15:.2f} h. Multiply it by 15, or rename it `{name} (hours)`."
            )
    if summary["stars"]:
        return
    if not summary["sources"]:
        raise InputError("The catalogue holds no rows.")
    removed = summary["unplaced"] | {c["cut"]: sum(c["removed"].values()) for c in summary["cuts"]}
    last, count = [(cut, count) for cut, count in removed.items() if count][-1]
    setting = "`tails.regions`" if "region" in last else "`tails.cuts` and `tails.columns`"
    raise InputError(
        f'No star is left of {summary["sources"]:,} sources: the cut "{last}" removed the last '
        f"{count:,}. Check {setting}."
    )
