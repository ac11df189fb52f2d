"""What Astropy stores beside a table's plain columns: units, masks and sky coordinates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import yaml

from skysieve.catalog.columns.aliases import meaning_of
from skysieve.catalog.formats.base import TableFile
from skysieve.errors import InputError

_MASK = ".mask"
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
    """Give a table the units, the positions and the masks that its description states."""
    units = {c["name"]: c["unit"] for c in description["datatype"] if c.get("unit")}
    units |= {name: unit for name, unit in table.units.items() if unit}
    names = [column["name"] for column in description["datatype"]]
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
    return _with_masks(replace(table, units=units, positions=positions), names)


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


def _with_masks(table: TableFile, stored_names: Sequence[str]) -> TableFile:
    """Make a column `x` null where `x.mask` is true, and drop that."""
    if not any(name.endswith(_MASK) for name in stored_names):
        return table
    names = table.sample().schema.names
    masks = {name.replace(_MASK, ""): name for name in names if _MASK in name}
    masks = {name: mask for name, mask in masks.items() if name in names}

    def masked(batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        for name in masks.keys() & columns.keys():
            hidden = columns.pop(masks[name]).cast(pa.bool_())
            columns[name] = pc.if_else(hidden, None, columns[name])
        return pa.record_batch(columns)

    def batches(columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        needed = columns and [*columns, *(masks[name] for name in columns if name in masks)]
        return map(masked, table.batches(needed))

    return replace(table, sample=lambda: masked(table.sample()), batches=batches)
