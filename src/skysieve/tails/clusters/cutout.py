"""One cluster's stars, out of the regions of a catalogue that several share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from skysieve.catalog.stars import MAGNITUDE_PREFIX
from skysieve.errors import InputError
from skysieve.sky.regions import Cone


def cut_out(
    shared: Mapping[str, Any], sources: Sequence[str], cone: Cone, outputs: Sequence[Path]
) -> dict[str, Any]:
    """Copy each region's stars within `cone`, and return the summary that holds for them."""
    kept, missing = dict.fromkeys(shared["kept"], 0), dict.fromkeys(shared["missing"], 0)
    for region, source, output in zip(list(kept), sources, outputs, strict=True):
        with pq.ParquetFile(source) as file, pq.ParquetWriter(output, file.schema_arrow) as writer:
            for group in range(file.num_row_groups):
                ra, dec = (np.asarray(c) for c in file.read_row_group(group, ["ra", "dec"]).columns)
                if (inside := cone.contains(ra, dec)).any():
                    stars = file.read_row_group(group).filter(inside)
                    writer.write_table(stars)
                    kept[region] += len(stars)
                    for band in missing:
                        missing[band] += int(np.isnan(stars[MAGNITUDE_PREFIX + band]).sum())
    where = f"{cone.radius_deg:g} deg"
    if not any(kept.values()):
        raise InputError(
            f"The catalogue has no star within {where} of RA {cone.ra:.3f}, Dec {cone.dec:.3f}."
        )
    removed = {region: count - kept[region] for region, count in shared["kept"].items()}
    cuts = [*shared["cuts"], {"cut": f"farther than {where} from the cluster", "removed": removed}]
    return {**shared, "stars": sum(kept.values()), "kept": kept, "missing": missing, "cuts": cuts}
