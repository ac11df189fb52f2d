"""The tables that users get, with units."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa
from astropy.io import ascii
from astropy.table import MaskedColumn, Table

from skysieve.sky.projection import Projection
from skysieve.storage import PathLike
from skysieve.tails.tail import Tracing

_TRACK_COLUMNS = {
    "tail": (None, "Compass direction of the tail"),
    "distance": ("deg", "Along the track from the cluster's centre"),
    "ra": ("deg", "ICRS"),
    "dec": ("deg", "ICRS"),
    "position_error": ("deg", "Across the track, 1 sigma"),
    "width": ("deg", "Gaussian sigma; neighbouring rows share one fit"),
    "width_error": ("deg", "1 sigma"),
    "linear_density": ("1 / deg", "Stars that pass the cuts; NaN in a hole"),
    "linear_density_error": ("1 / deg", "1 sigma"),
    "coverage": (None, "Share of the tail here that lies on usable sky"),
}
_MEMBER_COLUMNS = {
    "ra": ("deg", "ICRS"),
    "dec": ("deg", "ICRS"),
    "membership": (None, "Probability of membership, from photometry, position and any astrometry"),
    "component": (None, "The cluster, or the tail, that the star most likely belongs to"),
    "probability": (None, "Probability from photometry alone, within the candidate circle"),
    "weight": (None, "What the map sums"),
    "radius_arcmin": ("arcmin", "From the cluster's centre"),
    "astrometric_ratio": (None, "Cluster over field density, in motion and parallax; 1 with none"),
}


def _describe(table: Table, columns: dict[str, tuple[str | None, str]], simulated: bool) -> Table:
    for name, (unit, description) in columns.items():
        if name in table.colnames:
            table[name].unit, table[name].description = unit, description
    table.meta["simulated"] = simulated
    return table


def track_table(tracing: Tracing, projection: Projection, simulated: bool) -> Table:
    table = Table(names=list(_TRACK_COLUMNS), dtype=[str] + [float] * (len(_TRACK_COLUMNS) - 1))
    for tail in tracing.tails:
        sky = projection.to_sky(*tail.track.at(np.array([b.distance_deg for b in tail.bins])))
        for each, ra, dec in zip(tail.bins, *sky, strict=True):
            width, density = each.width_deg, each.linear_density
            row = [each.distance_deg, ra, dec, each.position_error_deg, width.value, width.error]
            table.add_row([tail.name, *row, density.value, density.error, each.coverage])
    return _describe(table, _TRACK_COLUMNS, simulated)


def member_table(members: pa.Table, simulated: bool) -> Table:
    table = Table()
    for name, column in zip(members.column_names, members.columns, strict=True):
        missing = column.is_null().to_numpy()
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            data = column.fill_null(0).to_numpy()  # With nulls, integers would become floats.
        else:
            data = np.array([str(value) for value in column.to_pylist()], str)
        table[name] = MaskedColumn(data, mask=missing) if missing.any() else data
    return _describe(table, _MEMBER_COLUMNS, simulated)


def write_members(table: Table, path: PathLike) -> None:
    """Write ECSV in which no line of data starts with #, which readers take for a comment."""
    lines = ascii.get_writer(ascii.Ecsv, fast_writer=False).write(table)
    for at in range(len(lines) - len(table), len(lines)):
        lines[at] = re.sub(r"[\r\n]+(?=\s*#)", " ", re.sub(r"^(#[^ ]*)", r'"\1"', lines[at]))
    Path(path).write_text("\n".join(lines) + "\n", encoding="utf-8")
