import pytest

from skysieve.config.run import parse_config
from skysieve.errors import InputError

TAILS = {"catalog": "stars.csv", "cluster": {"ra": 229.022, "dec": -0.112}}


def test_a_minimal_config_gets_the_defaults_and_survives_a_round_trip():
    config = parse_config({"name": "pal5", "tails": TAILS})
    assert config.tails.methods == ("likelihood-ratio",)
    assert config.photoz is None
    assert parse_config(config.model_dump(mode="json")) == config


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"smothing_arcmin": 3},
            "tails.smothing_arcmin: unknown key. Did you mean `smoothing_arcmin`",
        ),
        ({"cluster": {"RA": 1, "dec": 2}}, "tails.cluster.RA: unknown key. Did you mean `ra`"),
        ({"cluster": {"ra": 1, "dec": 91}}, "tails.cluster.dec: .* 90 \\(got 91\\)"),
        ({"cluster": {"ra": float("nan"), "dec": 0}}, "tails.cluster.ra: .*finite"),
        ({"methods": ["magic"]}, "tails.methods.0: .*likelihood-ratio"),
        ({"methods": ["paper", "paper"]}, "tails.methods: .*twice"),
        ({"catalog": {"hipparcos": 2}}, "tails.catalog: Give a file"),
        ({"catalog": {"simulate": "pal5", "densty": 2}}, "tails.catalog.densty: .*`density`"),
        ({"tiles": 5000}, "tails.tiles: .*1000"),
        ({"tiles": 2, "regions": {"a": {"ra": [0, 1], "dec": [0, 1]}}}, "`regions` or `tiles`"),
        ({"regions": {"../up": {"ra": [0, 1], "dec": [0, 1]}}}, "cannot name a file"),
        ({"likelihood_ratio": {"hidden_layers": [500]}}, "hidden_layers.0: .*64"),
    ],
)
def test_a_mistake_names_its_key(change, message):
    with pytest.raises(InputError, match=message):
        parse_config({"name": "pal5", "tails": TAILS | change})


@pytest.mark.parametrize("name", ["../elsewhere", "/tmp/x", "a/b", "..", "{x}", "", "a\n"])
def test_the_name_cannot_leave_results(name):
    with pytest.raises(InputError, match="name: "):
        parse_config({"name": name, "tails": TAILS})


def test_a_number_can_be_a_name():
    assert parse_config({"name": 5466, "tails": TAILS}).name == "5466"


def test_a_config_needs_an_analysis():
    with pytest.raises(InputError, match="add a `tails` section"):
        parse_config({"name": "empty"})
