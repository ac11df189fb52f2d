"""The clusters that `tails.clusters` stands for."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skysieve.config.known_clusters import known_keys
from skysieve.config.run import parse_config
from skysieve.config.tails import Cluster, TailsSettings
from skysieve.errors import InputError

if TYPE_CHECKING:
    from astropy.table import Table

_NAME_COLUMNS = ("cluster", "key", "name")
_UNITS = {
    "ra": "deg",
    "dec": "deg",
    "distance_kpc": "kpc",
    "pmra": "mas/yr",
    "pmdec": "mas/yr",
    "radial_velocity_kms": "km/s",
    "mass_msun": "solMass",
}


def _read(path: Path) -> "Table":
    from astropy.table import Table  # Slow to import, and only a table of clusters needs it.

    if path.suffix.lower() in (".ecsv", ".fits", ".vot", ".xml", ".parquet"):
        return Table.read(path)
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    wanted = {*_NAME_COLUMNS, "ra"}
    for number, line in enumerate(line.lstrip("# ") for line in lines):
        separator = max(",;\t|", key=line.count)
        if wanted & {cell.strip(' "').lower() for cell in line.split(separator)}:
            filled = [row for row in lines[number + 1 :] if row.strip(f" {separator}")]
            options = {"delimiter": separator, "comment": r"\s*#", "converters": {"*": str}}
            if separator != ",":
                filled = [re.sub(r"(?<=\d),(?=\d)", ".", row) for row in filled]  # Decimal commas.
            return Table.read([line, *filled], format="ascii.csv", **options)
    raise ValueError("no line names a column `name`, or columns `ra` and `dec`")


def _entries(table: "Table") -> list[dict[str, Any]]:
    columns = {name.strip().lower(): table[name] for name in table.colnames}
    values = {"name": next((columns[n].astype(str) for n in _NAME_COLUMNS if n in columns), None)}
    for key, unit in _UNITS.items():
        if (column := columns.get(key)) is not None and column.unit:
            column.convert_unit_to(unit)
        values[key] = column
    lists = {key: column.tolist() for key, column in values.items() if column is not None}
    rows = (dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True))
    return [{key: value for key, value in row.items() if value is not None} for row in rows]


def list_clusters(settings: TailsSettings) -> tuple[Cluster, ...]:
    entries: Any = settings.clusters
    if not isinstance(entries, str):
        return tuple(entries)
    if entries.lower() == "all":
        return tuple(map(Cluster.model_validate, known_keys()))
    path = Path(entries).expanduser()
    if not path.is_file():
        raise InputError(
            f"tails.clusters: {entries} is not `all`, a known cluster or a file. Write a list of "
            "names in square brackets."
        )
    try:
        config = {"name": "x", "tails": {"catalog": "x", "clusters": _entries(_read(path))}}
        tails = parse_config(config).tails
    except (ValueError, OSError) as error:
        raise InputError(f"tails.clusters: cannot use {path}. {error}") from None
    assert tails is not None
    return list_clusters(tails)
