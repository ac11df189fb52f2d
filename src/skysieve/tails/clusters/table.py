"""clusters.ecsv: one row for each cluster."""

from collections.abc import Mapping, Sequence
from typing import Any

from astropy.table import MaskedColumn, Table

MEASURED = "ok"

# Each column's unit, and its place in summary.json.
_COLUMNS: dict[str, tuple[str | None, *tuple[str, ...]]] = {
    "members": (None, "members"),
    "pmra": ("mas / yr", "astrometry", "pmra"),
    "pmra_error": ("mas / yr", "astrometry", "pmra_error"),
    "pmdec": ("mas / yr", "astrometry", "pmdec"),
    "pmdec_error": ("mas / yr", "astrometry", "pmdec_error"),
    "parallax": ("mas", "astrometry", "parallax"),
    "parallax_error": ("mas", "astrometry", "parallax_error"),
    "half_number_radius_arcmin": ("arcmin", "structure", "half_number_radius_arcmin"),
    "core_radius_arcmin": ("arcmin", "king", "core_radius_arcmin"),
    "core_radius_arcmin_upper_limit": ("arcmin", "king", "core_radius_arcmin_upper_limit"),
    "tidal_radius_arcmin": ("arcmin", "king", "tidal_radius_arcmin"),
    "tidal_radius_arcmin_lower_limit": ("arcmin", "king", "tidal_radius_arcmin_lower_limit"),
    "debris_significance": (None, "debris", "significance"),
    "tails": (None, "tails"),
}
_COUNTS = ("members", "tails")


def _value(summary: Any, keys: Sequence[str]) -> float | None:
    for key in keys:
        summary = summary.get(key) if isinstance(summary, Mapping) else None
    return len(summary) if isinstance(summary, list) else summary


def cluster_table(rows: Sequence[tuple[str, Mapping[str, Any] | str]]) -> Table:
    """Each cluster comes with its summary, or else the reason why it has none."""
    labels, results = zip(*rows, strict=True)
    statuses = [" ".join(each.split()) if isinstance(each, str) else MEASURED for each in results]
    table = Table({"cluster": labels, "status": statuses})
    for name, (unit, *keys) in _COLUMNS.items():
        values = [_value(each, keys) for each in results]
        table[name] = MaskedColumn(
            [value or 0 for value in values],
            mask=[value is None for value in values],
            dtype=int if name in _COUNTS else float,
            unit=unit,
        )
    table["tails"].mask |= [not _value(each, ["searched"]) for each in results]
    table.meta["simulated"] = any(_value(each, ["simulated"]) for each in results)
    return table
