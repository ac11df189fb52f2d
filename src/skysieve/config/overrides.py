"""Finishing Snakemake's merge of `--config` values into a config."""

from collections.abc import Mapping
from itertools import permutations
from typing import Any

from skysieve.config.archives import ARCHIVE_KEYS, EXTENT_KEYS

# Snakemake reads every value inside a `--config` mapping as text.
_NULLS = ("null", "None", "~", "")
_ALTERNATIVES = (("regions", "tiles"), ("cluster", "clusters"), ("training", "model"), EXTENT_KEYS)
_SOURCE_KINDS = {*ARCHIVE_KEYS, "simulate"}


def settle_overrides(merged: Any, overrides: Any) -> Any:
    """Read nulls as nulls, and let an override displace what it is an alternative to."""
    if not (isinstance(merged, Mapping) and isinstance(overrides, Mapping)):
        return None if overrides in _NULLS else merged
    settled = dict(merged)
    if len(merged.keys() & _SOURCE_KINDS) > 1 and overrides.keys() & _SOURCE_KINDS:
        # Another archive can cover the same field, but not from the same address.
        kept = () if "simulate" in merged else (*EXTENT_KEYS, "cache")
        settled = {key: merged[key] for key in merged if key in overrides or key in kept}
    for key in overrides.keys() & settled.keys():
        settled[key] = settle_overrides(settled[key], overrides[key])
    for keys in _ALTERNATIVES:
        for given, other in permutations(keys, 2):
            if given in overrides and other not in overrides and settled.get(given) is not None:
                settled.pop(other, None)
    return settled
