"""What Astropy stores beside a table's plain columns: units, masks and sky coordinates."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import yaml

from skysieve.catalog.columns.aliases import meaning_of
from skysieve.catalog.formats.base import TableFile
from skysieve.errors import InputError

_MASK = re.compile(r"(.+)\.mask(\[\d+\]|)")
_OBJECTS = "__serialized_columns__"
_MOTIONS = {"pmra": "pm_ra_cosdec", "pmdec": "pm_dec", "radial_velocity": "radial_velocity"}
_J2000_JD = 2451545.0


def read_description(path: str, text: str) -> dict[str, Any]:
    """Parse the YAML that describes a table. Values stay text, and no object is built from it."""
    try:
        description = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        if all(column["name"] for column in description["datatype"]):
            return dict(description)
    except (yaml.YAMLError, KeyError, TypeError):
        pass
    raise InputError(f"{path} is not a valid ECSV or Astropy table: its header is damaged.")


def described(table: TableFile, description: Mapping[str, Any]) -> TableFile:
    """Give a table the units and the positions that its description states."""
    units = {c["name"]: c["unit"] for c in description["datatype"] if c.get("unit")}
    units |= {name: unit for name, unit in table.units.items() if unit}
    # Other tools keep the description when they drop columns.
    names = table.sample().schema.names
    pairs = []
    for name, stored in _objects(description).items():
        for lon, lat in (("ra", "dec"), ("l", "b")):
            if f"{name}.{lon}" in names and f"{name}.{lat}" in names:
                pairs.append({role: f"{name}.{role}" for role in (lon, lat)})
                if frame := _other_frame(stored):
                    units |= dict.fromkeys(pairs[-1].values(), f"frame {frame}")
                motions = {role: f"{name}.{part}" for role, part in _MOTIONS.items()}
                pairs[-1] |= {role: column for role, column in motions.items() if column in names}
    meanings = (meaning_of(name) for name in names if "." not in name)
    has_plain_ra = any(meaning and meaning.role == "ra" for meaning in meanings)
    positions = pairs[0] if len(pairs) == 1 and not has_plain_ra else table.positions
    return replace(table, units=units, positions=positions)


def _objects(description: Mapping[str, Any]) -> dict[str, Any]:
    meta = description.get("meta") or []
    entries = meta if isinstance(meta, list) else [meta]
    return next((entry[_OBJECTS] for entry in entries if _OBJECTS in entry), {})


def _other_frame(coordinates: Mapping[str, Any]) -> str | None:
    """Name a frame that is not ICRS, J2000 or Galactic."""
    frame = str(coordinates.get("frame", "icrs"))
    if frame == "fk5":
        equinox = coordinates.get("equinox", {"jd1": _J2000_JD, "jd2": 0})
        is_j2000 = abs(float(equinox["jd1"]) + float(equinox["jd2"]) - _J2000_JD) < 1
        return None if is_j2000 else "fk5 at another equinox"
    return None if frame in ("icrs", "galactic") else frame


def with_masks(table: TableFile) -> TableFile:
    """Make each column `x` null where `x.mask` is true, and drop that."""

    def batches(columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        if columns:
            masks = _masks(table.sample().schema.names)
            columns = [*columns, *(masks[name] for name in columns if name in masks)]
        return map(_masked, table.batches(columns))

    return replace(table, sample=lambda: _masked(table.sample()), batches=batches)


def _masks(names: Sequence[str]) -> dict[str, str]:
    masks = {match[1] + match[2]: match[0] for match in map(_MASK.fullmatch, names) if match}
    return {name: mask for name, mask in masks.items() if name in names}


def _masked(batch: pa.RecordBatch) -> pa.RecordBatch:
    if not (masks := _masks(batch.schema.names)):
        return batch
    columns = dict(zip(batch.schema.names, batch.columns, strict=True))
    for name, mask in masks.items():
        columns[name] = pc.if_else(columns.pop(mask).cast(pa.bool_()), None, columns[name])
    return pa.record_batch(columns)
