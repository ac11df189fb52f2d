"""From a simulated catalogue to the library's `Stars`, without a workflow."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from skysieve.arrays import Ints
from skysieve.catalog.partition import StarCatalog
from skysieve.catalog.stars import Stars
from skysieve.config.catalog import CutSettings
from skysieve.simulate.stars.photometry import R_RANGE
from skysieve.sky.regions import Regions


def point_sources(catalog: pa.Table) -> tuple[Stars, Ints]:
    """Return the dereddened stars that pass the paper's cuts, and their row numbers."""
    numbered = catalog.drop_columns("objID").append_column("objID", [np.arange(len(catalog))])
    cuts = CutSettings(bright_mag=R_RANGE[0], faint_mag=R_RANGE[1])
    with TemporaryDirectory() as folder:
        sources, region = Path(folder, "sources.parquet"), Path(folder, "stars.parquet")
        pq.write_table(numbered, sources, compression="none", use_dictionary=False)
        StarCatalog.open([sources], cuts=cuts).partition(Regions.tiles(1), [region])
        kept = pq.read_table(region).combine_chunks()
    batch = kept.to_batches()[0] if len(kept) else pa.RecordBatch.from_pylist([], kept.schema)
    # Copied, since Arrow's memory is read-only.
    return Stars.concatenate([Stars.from_arrow(batch)]), np.array(kept["id"])
