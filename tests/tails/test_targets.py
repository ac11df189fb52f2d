"""Clusters by name, and lists of them."""

import pandas as pd
import pytest
from astropy import units
from astropy.table import QTable

from skysieve.config.run import parse_config
from skysieve.config.tails import Cluster
from skysieve.errors import InputError
from skysieve.tails.target import plan_targets


def tails(**settings):
    return parse_config({"name": "x", "tails": {"catalog": {"simulate": "pal5"}} | settings}).tails


def clusters_in(value):
    return [each for each in plan_targets(tails(clusters=value)) if each.label]


# Positions from Harris (1996, 2010 edition).
@pytest.mark.parametrize(
    ("names", "ra", "dec"),
    [
        (["M92", "m 92", "Messier 092", "NGC 6341", "ngc6341"], 259.281, 43.136),
        (["ngc_0288", "NGC 288"], 13.188, -26.583),
        (["Pal 5", "palomar_05", "PAL5", "Palomar-5"], 229.022, -0.112),
        (["47 Tuc", "NGC 104"], 6.024, -72.081),
        (["omega Cen", "\N{GREEK SMALL LETTER OMEGA} Cen"], 201.697, -47.480),
        (["Ter 5", "terzan_05"], 267.020, -24.779),
        (["M10"], 254.288, -4.100),
        (["M107"], 248.133, -13.054),
    ],
)
def test_a_cluster_is_found_by_any_of_its_names(names, ra, dec):
    for name in names:
        cluster = tails(cluster=name).cluster
        assert (cluster.ra, cluster.dec) == pytest.approx((ra, dec), abs=0.02), name
        assert cluster.name == name


def test_every_published_key_and_name_gives_that_clusters_figures(real_data):
    for row in pd.read_csv(real_data / "reference" / "clusters.csv").itertuples():
        for name in (row.key, row.name):
            found = Cluster.model_validate(name)
            assert (found.ra, found.dec, found.distance_kpc) == (row.ra, row.dec, row.distance)


def test_given_figures_replace_the_tables_and_a_position_needs_no_table():
    assert tails(cluster={"name": "M92", "mass_msun": 5}).cluster.mass_msun == 5
    assert tails(cluster={"name": "M92", "ra": 1, "dec": 2}).cluster.distance_kpc is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cluster": "NGC 6431"}, "Did you mean .*NGC 6341"),
        ({"clusters": ["M92", "Palomer 5"]}, r"tails\.clusters\.1: .*Did you mean Palomar 5"),
        ({"cluster": "M92", "clusters": ["M3"]}, "either `cluster` or `clusters`"),
        ({}, "either `cluster` or `clusters`"),
        ({"clusters": [{"name": "../up", "ra": 1, "dec": 2}]}, "cannot name a file"),
        ({"clusters": ["M92", "m92"]}, "twice"),
        ({"clusters": "absent.csv"}, "not `all`, a known cluster or a file"),
        ({"clusters": ["M92"], "catalog": "none/{cluster}.csv"}, "no file matches none/M92.csv"),
        ({"cluster": {"ra": 1, "dec": 2}, "catalog": "{cluster}.csv"}, "needs a `name`"),
    ],
)
def test_a_mistake_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        plan_targets(tails(**settings))


def test_all_is_every_known_cluster_under_its_key():
    labels = [each.label for each in clusters_in("all")]
    assert len(set(labels)) == 155
    assert "ngc_0288" in labels


@pytest.mark.parametrize(
    "text",
    [
        "name,ra,dec\nM92,,\n007,10.5,-3\n",
        "\ufeffMy clusters\r\n\r\nName;RA;Dec;note\r\nM92;;;old\r\n;;;\r\n007;10,5;-3;\r\n",
        "# name\tra\tdec\nM92\t\t\n# left out\n007\t10.5\t-3\n",
    ],
)
def test_a_table_lists_names_and_positions(tmp_path, text):
    (tmp_path / "list.csv").write_text(text, encoding="utf-8")
    known, own = (each.settings.cluster for each in clusters_in(str(tmp_path / "list.csv")))
    assert known == Cluster.model_validate("M92")
    assert own == Cluster(name="007", ra=10.5, dec=-3)


def test_a_tables_units_are_converted(tmp_path):
    columns = {
        "RA": [1.0] * units.hourangle,
        "dec": [2] * units.deg,
        "distance_kpc": [500] * units.pc,
    }
    QTable(columns).write(tmp_path / "list.ecsv")
    (target,) = clusters_in(str(tmp_path / "list.ecsv"))
    assert (target.settings.cluster.ra, target.settings.cluster.distance_kpc) == pytest.approx(
        (15, 0.5)
    )
    assert target.label == "ra15_dec+2"
