"""Finishing Snakemake's merge of `--config` values into a config."""

from collections.abc import Mapping
from typing import Any

# Snakemake reads every value inside a `--config` mapping as text.
_NULLS = ("null", "None", "~", "")
_ALTERNATIVES = (("regions", "tiles"), ("training", "model"), ("field_deg", "box"))
_SOURCE_KINDS = {"sdss", "simulate"}


def settle_overrides(merged: Any, overrides: Any) -> Any:
    """Read nulls as nulls, and let an override displace what it is an alternative to."""
    if not (isinstance(merged, Mapping) and isinstance(overrides, Mapping)):
        return None if overrides in _NULLS else merged
    settled = dict(merged)
    if merged.keys() >= _SOURCE_KINDS and overrides.keys() & _SOURCE_KINDS:
        settled = dict(overrides)
    for key in overrides.keys() & settled.keys():
        settled[key] = settle_overrides(settled[key], overrides[key])
    for pair in _ALTERNATIVES:
        for given, other in (pair, pair[::-1]):
            if given in overrides and other not in overrides and settled.get(given) is not None:
                settled.pop(other, None)
    return settled
