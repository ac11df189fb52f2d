"""Small catalogues with known values, and short ways to read them back."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from skysieve.catalog.galaxies import Galaxies, read_galaxies
from skysieve.catalog.partition import StarCatalog
from skysieve.config.catalog import CutSettings, PhotometrySettings
from skysieve.sky.regions import Regions
from skysieve.storage import plain

FIRST_ID = 1237652943176138867
BANDS = "ugriz"


def sources(count=12, name="{}", seed=0):
    """Return columns whose every row passes the default cuts. `name` spells each band."""
    rng = np.random.default_rng(seed)
    r = rng.uniform(16, 20, count)
    return {
        "objID": list(range(FIRST_ID, FIRST_ID + count)),
        "ra": rng.uniform(228, 230, count).round(6).tolist(),
        "dec": rng.uniform(-1, 1, count).round(6).tolist(),
        **{
            name.format(band): (r + colour).round(3).tolist()
            for band, colour in zip(BANDS, (1.7, 0.5, 0, -0.2, -0.3), strict=True)
        },
    }


def mags_of(columns, name="{}", bands=BANDS):
    return np.column_stack([columns[name.format(band)] for band in bands]).astype(np.float32)


def in_each_band(name, value, count=12, bands=BANDS):
    return {name.format(band): [value] * count for band in bands}


def as_text(columns, separator=","):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def save(folder, content, name="catalog.csv"):
    text = as_text(content) if isinstance(content, dict) else content
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder / name


def stars_in(paths, columns=None, cuts=None, regions=None, output=None, **photometry):
    """Partition files, and return all regions' stars as one table, with the summary."""
    paths = paths if isinstance(paths, list) else [paths]
    regions = regions or Regions.tiles(1)
    outputs = [(output or paths[0].parent) / f"{name}.region" for name in regions.names]
    settings = PhotometrySettings(**photometry), CutSettings(**cuts or {})
    summary = StarCatalog.open(paths, columns, *settings).partition(regions, outputs)
    return pa.concat_tables(map(pq.read_table, outputs)), plain(summary)


def galaxies_in(paths, columns=None, **photometry):
    paths = paths if isinstance(paths, list) else [paths]
    return Galaxies.concatenate(
        list(read_galaxies(paths, columns, PhotometrySettings(**photometry)))
    )


def star_mags(table, bands=BANDS):
    return mags_of(table.to_pydict(), "mag_{}", bands)


def removed(summary):
    return {cut["cut"]: n for cut in summary["cuts"] if (n := sum(cut["removed"].values()))}
