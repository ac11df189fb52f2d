"""The tables that users get, with units."""

from dataclasses import astuple
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from astropy.io import ascii
from astropy.table import Column, MaskedColumn, Table

from skysieve.sky.projection import Projection
from skysieve.storage import PathLike
from skysieve.tails.tail import Tracing

_TRACK_COLUMNS = {
    "tail": (None, "Compass direction of the tail"),
    "distance": ("deg", "Along the track from the cluster's centre, or a stream's origin"),
    "ra": ("deg", "ICRS"),
    "dec": ("deg", "ICRS"),
    "position_error": ("deg", "Across the track, 1 sigma"),
    "width": ("deg", "Gaussian sigma; neighbouring rows share one fit"),
    "width_error": ("deg", "1 sigma"),
    "linear_density": ("1 / deg", "Stars that pass the cuts; NaN in a hole"),
    "linear_density_error": ("1 / deg", "1 sigma"),
    "coverage": (None, "Share of the tail here that lies on usable sky"),
    "phi1": ("deg", "Along the stream, in the frame of summary.json"),
    "phi2": ("deg", "Across it; its error is position_error"),
    "pmra": ("mas / yr", "Times cos(Dec); NaN if the search was by photometry alone"),
    "pmra_error": ("mas / yr", "1 sigma"),
    "pmdec": ("mas / yr", "NaN if the search was by photometry alone"),
    "pmdec_error": ("mas / yr", "1 sigma"),
    "distance_modulus_offset": ("mag", "From that at phi1 = 0; NaN as for the motions"),
    "distance_modulus_offset_error": ("mag", "1 sigma"),
}
_GALSTREAMS_COLUMNS: dict[str, tuple[str | None, str]] = {
    "ra": ("deg", "ICRS"),
    "dec": ("deg", "ICRS"),
    "distance": ("kpc", "From the Sun; NaN unless distance_kpc is given and the change is fitted"),
    "pm_ra_cosdec": _TRACK_COLUMNS["pmra"],
    "pm_dec": _TRACK_COLUMNS["pmdec"],
    "radial_velocity": ("km / s", "Not fitted, so NaN"),
}
_MEMBER_COLUMNS = {
    "ra": ("deg", "ICRS"),
    "dec": ("deg", "ICRS"),
    "membership": (None, "Probability of membership, from photometry, position and any astrometry"),
    "component": (None, "The cluster, the tail or the other debris that it most likely belongs to"),
    "probability": (None, "Probability from photometry alone, within the candidate circle"),
    "weight": (None, "What the map sums"),
    "radius_arcmin": ("arcmin", "From the cluster's centre"),
    "phi1": ("deg", "Along the stream, in the frame of summary.json"),
    "phi2": ("deg", "Across it"),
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
    assert tracing.frame is not None
    for tail in tracing.tails:
        sky = projection.to_sky(*tail.track.at(np.array([b.distance_deg for b in tail.bins])))
        for each, ra, dec in zip(tail.bins, *sky, strict=True):
            width, density = each.width_deg, each.linear_density
            row = [each.distance_deg, ra, dec, each.position_error_deg, width.value, width.error]
            row += [density.value, density.error, each.coverage, *tracing.frame.from_sky(ra, dec)]
            motion = np.ravel(astuple(each.motion)) if each.motion else np.full(6, np.nan)
            table.add_row([tail.name, *row, *motion])
    return _describe(table, _TRACK_COLUMNS, simulated)


def galstreams_table(
    tracing: Tracing, projection: Projection, distance_kpc: float | None, simulated: bool
) -> Table:
    """Return the whole track in order of phi1, as galstreams (Mateu 2023) lays out its own."""
    track = track_table(tracing, projection, simulated)
    track.sort("phi1")
    distance = (distance_kpc or np.nan) * 10 ** (track["distance_modulus_offset"].value / 5)
    columns = (
        track["ra"],
        track["dec"],
        distance,
        track["pmra"],
        track["pmdec"],
        np.nan * distance,
    )
    return _describe(
        Table(columns, names=list(_GALSTREAMS_COLUMNS)), _GALSTREAMS_COLUMNS, simulated
    )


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


def _cells(column: Column) -> pa.Array:
    """Return a column as ECSV's text, in which `""` is missing."""
    cells = pa.array(np.ma.getdata(column), mask=np.ma.getmaskarray(column)).cast(pa.string())
    if column.dtype.kind == "U":
        # Readers take a line that starts with # for a comment, even between quotes.
        cells = pc.replace_substring_regex(cells, r"[\r\n]+(\s*#)", r" \1")
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
        cells = pc.if_else(pc.match_substring_regex(cells, r'[\s"]|^#|^$'), quoted, cells)
    return cells.fill_null('""')


def write_members(table: Table, path: PathLike) -> None:
    """Write ECSV. Astropy writes only the header, since Arrow writes rows 10 times faster."""
    header = ascii.get_writer(ascii.Ecsv, fast_writer=False).write(table[:0])
    rows = pc.binary_join_element_wise(*map(_cells, table.itercols()), " ").to_pylist()
    Path(path).write_text("\n".join([*header, *rows]) + "\n", encoding="utf-8")
