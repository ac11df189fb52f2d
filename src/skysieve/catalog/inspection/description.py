"""What would be read from a catalogue, as text for a terminal."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from skysieve.arrays import Floats
from skysieve.catalog.columns.astrometry import read_astrometry
from skysieve.catalog.columns.roles import listing
from skysieve.catalog.columns.rows import describe_mapping
from skysieve.catalog.files import catalog_files
from skysieve.catalog.galaxies import GalaxyCatalog
from skysieve.catalog.inspection.coverage import Coverage
from skysieve.catalog.partition import StarCatalog
from skysieve.catalog.star_files import read_colour
from skysieve.config.catalog import Columns, PhotometrySettings
from skysieve.errors import InputError

_WIDTH = 100


class _Values:
    """The range and the gaps of each quantity."""

    def __init__(self) -> None:
        self.rows = 0
        self.coverage = Coverage()
        self.missing: Counter[str] = Counter()
        self.ends: dict[str, list[float]] = defaultdict(list)

    def add(self, name: str, values: Floats | None) -> None:
        if values is not None:
            known = values[np.isfinite(values)]
            self.missing[name] += len(values) - len(known)
            self.ends[name] += [known.min(), known.max()] if len(known) else []

    def table(self) -> Iterator[str]:
        yield f"  {'':22}{'lowest':>10}{'highest':>10}{'missing':>12}"
        for name, ends in self.ends.items():
            low, high = (f"{pick(ends):.3f}" if ends else "-" for pick in (min, max))
            yield f"  {name:22}{low:>10}{high:>10}{self.missing[name]:>12,}"


def _gather(catalog: GalaxyCatalog) -> _Values:
    values = _Values()
    for batch in catalog:
        values.rows += len(batch)
        if batch.ra is not None and batch.dec is not None:
            values.coverage.add(batch.ra, batch.dec)
        for name in ("ra", "dec", "redshift", "petro_r50", "petro_r90"):
            values.add(name, getattr(batch, name))
        for kind, mags in batch.mags.items():
            for band, column in zip(batch.bands, mags.T, strict=True):
                values.add(f"{kind} {band}", column)
    return values


def _gather_stars(catalog: StarCatalog, values: _Values) -> None:
    """Add the colours and the astrometry, which only `tails` reads."""
    for plan in catalog.files:
        colours = [band.partition("+")[2] for band in plan.bands if "+" in band]
        if not (colours or catalog.extras):
            continue
        for rows in plan.file.stream(sorted(set(plan.file.used.values()))):
            for colour in colours:
                values.add(colour, read_colour(rows, colour))
            for name in catalog.extras:
                values.add(name, read_astrometry(rows, name))


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent="  ", subsequent_indent="    ")


def _as_stars(
    paths: list[str], columns: Columns, photometry: PhotometrySettings, values: _Values
) -> tuple[dict[str, str], list[str]]:
    """Return the mapping and the notes. The mapping is empty if `tails` cannot read the files."""
    try:
        catalog = StarCatalog.open(paths, columns, photometry)
        _gather_stars(catalog, values)
    except InputError as error:
        return {}, [f"Not usable. {error}"]
    return catalog.mapping, [*catalog.notes, catalog.files[0].limits.describe()]


def _training_problem(
    paths: list[str], columns: Columns, photometry: PhotometrySettings
) -> list[str]:
    try:
        GalaxyCatalog(paths, columns, photometry)
    except InputError as error:
        return [f"Not usable for training. {error}"]
    return []


def _starting_config(
    files: Sequence[str], values: _Values, task: str, settings: dict[str, Any]
) -> str:
    name = re.sub(r"[^A-Za-z0-9]+", "-", Path(files[0]).name.partition(".")[0]).strip("-")[:80]
    source = files[0] if len(files) == 1 else list(files)
    section: dict[str, Any] = {task: source}
    remark = ""
    if task == "catalog":
        peak = values.coverage.peak()
        section["cluster"] = dict(zip(("ra", "dec"), peak or values.coverage.middle(), strict=True))
        where = "the densest spot" if peak else "the middle of the field"
        remark = f"# `cluster` is {where}. Put in your cluster's own centre.\n"
    elif task == "predict":
        section = {"training": {"sdss": "DR17"}, **section}
        remark = "# The file has no redshifts, so `training` names galaxies that do.\n"
    config = {"name": name or "run", "tails" if task == "catalog" else "photoz": section | settings}
    return remark + yaml.safe_dump(config, sort_keys=False, allow_unicode=True).rstrip()


def inspect_catalog(files: Sequence[str], columns: Columns, photometry: PhotometrySettings) -> str:
    """Read a whole catalogue, and describe its columns, values and footprint."""
    paths = catalog_files(files, "inspect")
    catalog = GalaxyCatalog(paths, columns, photometry, for_training=False)
    values = _gather(catalog)
    star_mapping, star_notes = _as_stars(paths, columns, photometry, values)
    problem = _training_problem(paths, columns, photometry)
    mapping = catalog.mapping | star_mapping
    lines = [f"{listing(paths, 3)}: {values.rows:,} rows", "", "Columns (role = column)"]
    lines += _wrapped(describe_mapping(mapping))
    if unused := [name for name in catalog.column_names if name not in mapping.values()]:
        lines += _wrapped(f"Not used: {listing(unused)}")
    lines += ["", "Values", *values.table()]
    if values.coverage.counts:
        lines += ["", f"Footprint: {values.coverage.extent()} (north up, east left)"]
        lines += [f"  {row}" for row in values.coverage.sketch()]
    galaxy_notes = [*catalog.notes, *problem]
    for title, notes in (("As stars, for tails", star_notes), ("As galaxies", galaxy_notes)):
        lines += ["", title, *(line for note in notes for line in _wrapped(note))]

    are_stars = star_mapping and values.coverage.counts and "petro_r50" not in mapping
    have_moved = "pmra" in values.ends and 2 * values.missing["pmra"] < values.rows
    task = "catalog" if are_stars else "predict"
    if catalog.has_redshifts and not (are_stars and have_moved):
        task = "training"
    given = {
        "columns": columns,
        "photometry": photometry.model_dump(mode="json", exclude_unset=True),
    }
    config = _starting_config(files, values, task, {k: v for k, v in given.items() if v})
    return "\n".join([*lines, "", "# A config to start from", config])
