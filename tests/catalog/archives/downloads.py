"""Short ways to download from a server on loopback."""

import re

import pyarrow.parquet as pq

from skysieve.catalog.archives.fetching import fetch
from skysieve.catalog.archives.planning import plan_download
from skysieve.config.archives import ArchiveSource

NO_WAITING = 60_000
RELEASES = {"sdss": "DR17", "gaia": "DR3", "des": "DR2", "delve": "DR2", "legacy": "DR10"}
# One parcel of every archive holds this.
BOX = {"ra": [227.5, 228.75], "dec": [-1.25, 0]}


def download(url, folder, survey, key="tails.catalog", **settings):
    """Fetch a plan's one parcel as `parcel.parquet`, and return its rows."""
    assert url.startswith("http://127.0.0.1:")
    usual = {survey: RELEASES[survey], "box": BOX, "queries_per_minute": NO_WAITING, "attempts": 3}
    source = ArchiveSource(url=url, cache=str(folder), **usual | settings)
    (request,) = plan_download(source, key).requests.values()
    count = fetch(request, folder / "parcel.parquet")
    table = pq.read_table(folder / "parcel.parquet")
    assert len(table) == count
    return table


def assert_same_rows(parcel, expected):
    identifier = parcel.column_names[0]
    rows = parcel.select(expected.column_names).sort_by(identifier)
    assert rows.to_pydict() == expected.sort_by(identifier).to_pydict()


def area_in(sql):
    west, east, south, north = map(float, re.findall(r"(?:ra|dec) [<>]=? (\S+)", sql))
    return (east - west) * (north - south)


def row_queries(server):
    return [sql for sql in server.queries if "COUNT" not in sql]
