"""Parcels that users have downloaded must be found and read by every later version.

v1/sdss-parcel.parquet was fetched by version 0.1.0 from a stand-in server of simulated sources.
The stars that it read there, and the paths that it chose, are kept as well. Never remake them.
"""

import json
import zlib
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from skysieve.catalog.archives.client import schema_of
from skysieve.catalog.archives.parcels import Parcel
from skysieve.catalog.archives.planning import plan_download
from skysieve.catalog.archives.queries import QUERIES
from skysieve.catalog.files import describe_file
from skysieve.config.archives import ArchiveSource
from skysieve.report.catalog import file_tables
from tests.catalog.samples import stars_in

PARCEL = Path(__file__).with_name("v1") / "sdss-parcel.parquet"
STRIPE = {"url": "http://127.0.0.1:9/sql", "box": {"ra": [350, 10.5], "dec": [-1.25, 1.25]}}


@pytest.mark.parametrize(
    ("key", "source", "names"),
    [
        ("tails.catalog", {"sdss": 17, "field_deg": 1}, ["DR17/sources/ra227.5to230_dec-2.5to0"]),
        (
            "tails.catalog",
            {"sdss": 17, "box": {"ra": [228, 229], "dec": [-2, -1]}},
            ["DR17/sources/ra227.5to230_dec-2.5to0"],
        ),
        (
            "photoz.training",
            {"sdss": 17, **STRIPE},
            [f"DR17-6dfbc6e7/spectra/ra{ra}_dec-1.25to1.25" for ra in ("0to10.5", "350to360")],
        ),
        (
            "photoz.predict",
            {"sdss": 16, "box": {"ra": [10, 20], "dec": [0, 5]}},
            ["DR16/galaxies/ra10to20_dec0to5"],
        ),
    ],
)
def test_version_1_parcels_are_looked_for_where_they_were_stored(key, source, names):
    plan = plan_download(ArchiveSource(**source), key, (229, -1))
    assert list(plan.requests) == [f"downloads/v1/{name}.parquet" for name in names]


def test_a_version_1_parcel_gives_its_stars_and_its_origin(tmp_path):
    expected = json.loads(PARCEL.with_suffix(".json").read_text())
    stars, _ = stars_in(PARCEL, output=tmp_path)
    assert stars["id"].to_pylist() == expected["id"]
    np.testing.assert_allclose(stars["mag_r"], expected["mag_r"], atol=1e-4)
    assert dict(file_tables([describe_file(str(PARCEL))])[1].rows)["Release"] == "DR17"


def test_new_parcels_can_lie_beside_those_of_version_1():
    query, record = QUERIES["sdss", "sources"], describe_file(str(PARCEL))["download"]
    assert query.version == record["format_version"]
    assert query.sql(query.columns, Parcel(227.5, 230, -2.5, 0)) == record["query"]
    assert schema_of(query.columns) == pq.read_schema(PARCEL)


def test_a_changed_query_has_a_new_version():
    """Or else one field would be read from parcels with different rows or columns."""
    checksums = {
        kind: (
            q.version,
            zlib.crc32(
                json.dumps([q.tables, q.columns, q.cell_deg, q.condition, q.trimmed]).encode()
            ),
        )
        for kind, q in QUERIES.items()
    }
    assert checksums == {
        ("sdss", "sources"): (1, 360996813),
        ("sdss", "spectra"): (1, 3789744093),
        ("sdss", "galaxies"): (1, 1184385359),
        ("gaia", "sources"): (1, 853627270),
        ("des", "sources"): (1, 1497696369),
        ("des", "galaxies"): (1, 4270184747),
        ("delve", "sources"): (1, 1415691338),
        ("delve", "galaxies"): (1, 69470132),
        ("legacy", "sources"): (1, 2674416009),
        ("legacy", "galaxies"): (1, 3549340438),
    }
