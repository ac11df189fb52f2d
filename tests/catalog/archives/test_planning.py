import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from skysieve.catalog.archives.parcels import Parcel
from skysieve.catalog.archives.planning import plan_download
from skysieve.catalog.archives.queries import QUERIES
from skysieve.config.archives import ArchiveSource
from skysieve.config.overrides import settle_overrides
from skysieve.config.run import parse_config
from skysieve.errors import InputError
from skysieve.sky.projection import Projection, separation_deg
from skysieve.sky.regions import Box, Cone, Regions
from tests.catalog.archives.downloads import BOX, RELEASES
from tests.running import ROOT

M92 = (259.281, 43.136)


def plan(key="tails.catalog", centre=M92, regions=(), **source):
    return plan_download(ArchiveSource(**source), key, centre, regions)


def edges_of(planned):
    return np.array([request["edges"] for request in planned.requests.values()])


@given(
    st.floats(-360, 360),
    st.floats(-89.9, 89.9),
    st.floats(0.05, 10),
    st.sampled_from(["field_deg", "radius_deg"]),
)
def test_parcels_cover_a_field_once_anywhere_on_the_sky(ra, dec, radius, extent):
    size = radius if extent == "radius_deg" else 2 * radius
    west, east, south, north = edges_of(plan(centre=(ra, dec), gaia="DR3", **{extent: size})).T
    points = np.outer([0.3, 0.998], radius * np.exp(1j * np.linspace(0.1, 6.2, 200))).ravel()
    x, y = np.array(Projection(ra, dec).to_sky(points.real, points.imag))[..., None]
    assert (((west <= x) & (x < east) & (south <= y) & (y < north)).sum(axis=1) == 1).all()


@pytest.mark.parametrize("centre", [M92, (0.3, -20), (359, 86), (6, -72)])
def test_a_circle_fetches_no_parcel_that_it_does_not_touch(centre):
    circle = plan(centre=centre, gaia="DR3", radius_deg=8)
    assert circle.within == Cone(*centre, 8)
    assert circle.requests.keys() < plan(centre=centre, gaia="DR3", field_deg=16).requests.keys()
    for west, east, south, north in edges_of(circle):
        ra, dec = np.meshgrid(np.linspace(west, east, 26), np.linspace(south, north, 26))
        assert separation_deg(*centre, ra, dec).min() < 8.05


def test_a_box_is_exact_and_may_cross_ra_0():
    edges = edges_of(plan(des="DR2", box={"ra": [359.5, 0.5], "dec": [-41, -40.5]}))
    assert edges.tolist() == [[0, 0.5, -41, -40.5], [359.5, 360, -41, -40.5]]


def test_neighbouring_fields_share_parcels_and_archives_do_not():
    first = plan(gaia="DR3", radius_deg=3).requests
    second = plan(centre=(261, 43), gaia="DR3", regions=[Box(258, 5, 41, 44)]).requests
    shared = first.keys() & second.keys()
    assert shared
    assert all(first[path] == second[path] for path in shared)
    sources = [{survey: release} for survey, release in RELEASES.items()]
    sources += [{"sdss": 16}, {"gaia": 3, "url": "http://127.0.0.1:9/tap"}]
    plans = [plan(**source) for source in sources]
    assert len({Path(next(iter(each.requests))).parent for each in plans}) == len(sources)
    assert [each.connections.removesuffix("_connections") for each in plans[:5]] == [
        *("skyserver", "gaia"),
        *["datalab"] * 3,
    ]


@pytest.mark.parametrize(
    ("key", "source", "message"),
    [
        ("photoz.predict", {"gaia": 3, "box": BOX}, "`gaia` has no galaxies.*`des`"),
        ("photoz.training", {"des": 2, "box": BOX}, "no galaxies with redshifts.*: `sdss`.$"),
        ("photoz.predict", {"legacy": 10}, "too large to download. Add a `box`"),
        ("tails.catalog", {"sdss": 17}, "too large to download. Add a `box`"),
        ("photoz.predict", {"delve": 2, "radius_deg": 1}, "`radius_deg` needs a cluster"),
        ("photoz.training", {"sdss": 17, "field_deg": 1}, "`field_deg` needs a cluster"),
        ("tails.catalog", {"sdss": 17, "box": {"ra": [0, 360], "dec": [-90, 90]}}, "is 3,000"),
    ],
)
def test_a_download_that_makes_no_sense_is_refused(key, source, message):
    with pytest.raises(InputError, match=f"^{key}: .*{message}"):
        plan(key, None, **source)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"sdss": "DR11"}, "no SQL search address for DR11. Use DR12 or later"),
        ({"sdss": "DR7", "url": "http://127.0.0.1:9/"}, "catalog.sdss: "),
        ({"gaia": "DR2"}, "catalog.gaia: .*'DR3'"),
        ({"gaia": None}, "name a release"),
        ({"gaia": "DR3", "des": "DR2"}, "`gaia` or `des`, not both"),
        ({"gaia": "DR3", "radius_deg": 1, "box": BOX}, "`radius_deg` or `box`, not both"),
        ({"gaia": "DR3", "radius": 1}, "Did you mean `radius_deg`"),
    ],
)
def test_a_mistake_in_a_source_is_named(source, message):
    tails = {"catalog": source, "cluster": {"ra": 1, "dec": 2}}
    with pytest.raises(InputError, match=message):
        parse_config({"name": "mistake", "tails": tails})


def test_an_old_release_can_come_from_a_mirror():
    requests = plan(sdss="dr 9", url="http://127.0.0.1:9/sql").requests.values()
    assert {(r["release"], r["url"]) for r in requests} == {("DR9", "http://127.0.0.1:9/sql")}


@pytest.mark.parametrize(
    ("written", "override", "kept"),
    [
        ({"simulate": "pal5", "density": 2}, {"gaia": "DR3"}, {}),
        ({"gaia": "DR3", "radius_deg": 2}, {"simulate": "pal5"}, {}),
        ({"sdss": "DR17", "field_deg": 4, "url": "mirror"}, {"des": "DR2"}, {"field_deg": 4}),
        ({"sdss": "DR17", "field_deg": 4}, {"gaia": "DR3", "radius_deg": 1}, {}),
        ({"gaia": "DR3", "box": BOX}, {"radius_deg": 1}, {"gaia": "DR3"}),
    ],
)
def test_an_override_displaces_its_alternative(written, override, kept):
    assert settle_overrides(written | override, override) == kept | override


@pytest.mark.parametrize(
    ("name", "count"),
    [("pal5-sdss", 128), ("ngc5466-sdss", 49), ("photoz-sdss", 36), ("m92-gaia", 61)],
)
def test_the_shipped_configs_plan_the_parcels_that_the_manual_says(name, count):
    config = parse_config(yaml.safe_load((ROOT / "config" / f"{name}.yaml").read_bytes()))
    if tails := config.tails:
        boxes = Regions.from_boxes(tails.regions or {}).boxes
        centre = (tails.cluster.ra, tails.cluster.dec)
        planned = plan_download(tails.catalog, "tails.catalog", centre, boxes)
    else:
        planned = plan_download(config.photoz.training, "photoz.training")
    assert len(planned.requests) == count
    assert re.search(rf"{name}\.yaml` .* \| {count} \|", (ROOT / "docs/download.md").read_text())


@pytest.mark.parametrize("kind", [kind for kind in QUERIES if kind[0] != "sdss"], ids="-".join)
def test_each_query_names_only_columns_that_data_lab_has(real_data, kind):
    lines = (real_data / "reference" / "datalab-columns.txt").read_text().splitlines()
    published = {table: set(names.split()) for table, names in (x.split(":") for x in lines)}
    query = QUERIES[kind]
    sql = re.sub(r"'\w+'", "", query.sql(query.columns, Parcel(0, 1, 0, 1)))
    table = re.search(r"FROM (\S+)", sql)[1]
    words = set(re.findall(r"[A-Za-z]\w*", sql.replace(table, "")))
    names = words - {"SELECT", "FROM", "WHERE", "AND", "IN"}
    assert {"ra", "dec"} < names <= published[table.replace("gaiadr3", "gaia_dr3")]


def test_planning_loads_no_slow_library_and_no_client():
    code = "import sys, skysieve.catalog.archives.planning; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"astropy", "pandas", "pyarrow", "pyvo", "requests"} & set(loaded)
