"""Streams grown from seeds: simulated ones, and the real GD-1."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

from benchmarks.stream_recovery import draw_seeds, pulls
from skysieve.api import find_tails
from skysieve.errors import InputError
from skysieve.simulate.stars.gaia.observing import TRUTH_COLUMNS
from skysieve.simulate.stars.gaia.space import Patch
from skysieve.simulate.stars.gaia.stream_strip import TrueStream, stream_strip
from skysieve.tails.stream.seeds import SeedList
from tests.running import run_snakemake

# It crosses RA 0, and passes within a degree of the south pole.
POLAR = Patch(359.5, -43, 112, 5, 1)
GAP_DEG = 20.0
LONG = TrueStream(
    2000, modulus_per_deg=0.006, gaps=((GAP_DEG, 1.2, 0.95),), spur=(-30, -22, 1, 0.03)
)


def f1(answer, members):
    found = answer.members["id"][answer.members["membership"] > 0.5]
    return 2 * np.isin(found, members).sum() / (len(found) + len(members))


@cache
def long_stream():
    stars, truth = stream_strip(41, POLAR, LONG, density=0.03)
    along = POLAR.coordinates(stars["ra"], stars["dec"])[0]
    near_one_end = stars[(stars["component"] == "stream") & (along > 30) & (along < 40)]
    wrong = stars[(stars["component"] == "thin disc") & stars["pmra"].notna()].head(2)
    seeds = pd.concat([near_one_end.nsmallest(8, "phot_g_mean_mag"), wrong])[["source_id"]]
    seeds = pd.concat([seeds, pd.DataFrame({"source_id": [123456789012]})])
    answer = find_tails(stars.drop(columns=list(TRUTH_COLUMNS)), stream={"members": seeds})
    return stars, truth, wrong, answer


@pytest.mark.slow
def test_a_long_stream_is_grown_from_one_end_across_a_gap_and_the_pole():
    stars, _, _, answer = long_stream()
    assert f1(answer, stars["source_id"][stars["component"].isin(["stream", "spur"])]) > 0.85
    length = sum(piece["length_deg"] for piece in answer.summary["tails"])
    assert length == pytest.approx(LONG.span * POLAR.length_deg, abs=5)
    assert answer.summary["debris"]["stars"] == pytest.approx(LONG.stars, rel=0.1)


@pytest.mark.slow
def test_the_fitted_functions_lie_within_their_errors():
    _, truth, _, answer = long_stream()
    for name, each in pulls(answer.track, truth, POLAR).items():
        assert np.mean(np.abs(each) < 2) > 0.8, name
    assert np.median(answer.track["position_error"]) < 0.05


@pytest.mark.slow
def test_the_gap_is_reported_where_it_is():
    gaps = [gap for piece in long_stream()[3].summary["tails"] for gap in piece["gaps"]]
    assert min(abs(POLAR.coordinates([g["ra"]], [g["dec"]])[0][0] - GAP_DEG) for g in gaps) < 1


@pytest.mark.slow
def test_wrong_and_absent_seeds_are_named():
    _, _, wrong, answer = long_stream()
    seeds = answer.summary["seeds"]
    assert sorted(seeds["set_aside"]) == sorted(map(str, wrong["source_id"]))
    assert seeds["missing"] == ["123456789012"]
    assert not np.isin(wrong["source_id"], answer.members["id"]).any()


def test_photometry_alone_grows_a_stream_from_enough_seeds():
    patch, stream = Patch(180, 30, 16, 5, 60), TrueStream(1500, bow_deg=0.4)
    stars, truth = stream_strip(42, patch, stream, density=0.3, astrometry=False)
    seeds = stars[stars["component"] == "stream"].head(40)[["ra", "dec"]]
    catalog = stars.drop(columns=list(TRUTH_COLUMNS), errors="ignore")
    answer = find_tails(catalog, stream={"members": seeds})
    assert answer.summary["debris"]["stars"] == pytest.approx(stream.stars, rel=0.25)
    assert np.mean(np.abs(pulls(answer.track, truth, patch)["position"]) < 2.5) > 0.8
    assert np.isnan(answer.track["pmra"]).all()


def test_gd1_is_grown_from_ten_stars_by_the_workflow(real_data, tmp_path):
    gaia = real_data / "gaia"
    stream = {"members": str(gaia / "gd1-seeds.csv"), "distance_kpc": 8}
    run_snakemake(
        tmp_path, {"name": "gd1", "tails": {"catalog": str(gaia / "gd1.csv"), "stream": stream}}
    )
    own = tmp_path / "results/gd1/tails/likelihood-ratio"
    members, listed = Table.read(own / "members.ecsv"), pd.read_csv(gaia / "gd1-members.csv")
    found = members[members["membership"] > 0.5]
    assert 2 * np.isin(found["id"], listed["source_id"]).sum() / (len(found) + len(listed)) >= 0.8
    assert np.ptp(found["phi1"]) > 40
    assert "A stream was grown from 10 seeds" in (tmp_path / "results/gd1/findings.txt").read_text()
    track = Table.read(own / "galstreams.ecsv")
    assert track.colnames == Table.read(real_data / "reference/pal5-track.ecsv").colnames
    assert track["distance"].min() < 8 < track["distance"].max()


@pytest.mark.parametrize(("kind", "seed"), [("strangers", 0), ("alike", 0), ("alike", 1)])
def test_seeds_that_are_not_gd1s_give_no_stream(real_data, kind, seed):
    stars = pd.read_csv(real_data / "gaia/gd1.csv")
    listed = stars["source_id"].isin(pd.read_csv(real_data / "gaia/gd1-members.csv")["source_id"])
    seeds = draw_seeds(stars, listed, kind, seed)[["ra", "dec"]]
    answer = find_tails(stars, stream={"members": seeds})
    assert (answer.summary["debris"], answer.summary["tails"], len(answer.members)) == (None, [], 0)


IDS = ["696104831634828928", "697121811170787328"]


@pytest.mark.parametrize(
    "text",
    [
        "source_id\n{}\n{}\n",
        "{}\r\n{}",
        "Remark,source_id\nbright,{}.0\n,{}.0\n",
        '\ufeffMy GD-1 seeds\n\nSOURCE_ID\n"{}"\n\n"{}"\n',
        "Source_ID;RA;DEC\n{};142,9;28,4\n{};143,2;29,9\n",
    ],
)
def test_seeds_are_read_as_people_save_them(tmp_path, text):
    (tmp_path / "seeds.csv").write_text(text.format(*IDS), newline="")
    assert SeedList.read(str(tmp_path / "seeds.csv")).ids == IDS


def test_identifiers_that_a_spreadsheet_rounded_are_refused(tmp_path):
    (tmp_path / "seeds.csv").write_text("source_id\n6.96105E+17\n6.97122E+17\n")
    with pytest.raises(InputError, match="lost digits"):
        SeedList.read(str(tmp_path / "seeds.csv"))


def test_too_few_seeds_in_the_catalogue_are_refused_by_name(real_data):
    seeds = pd.read_csv(real_data / "gaia/gd1-seeds.csv").head(5)
    seeds.loc[0] = 77, 10.0, 10.0
    with pytest.raises(InputError, match=r"4 of the stars .* These are not: 77"):
        find_tails(real_data / "gaia/gd1.csv", stream={"members": seeds.astype({"source_id": int})})
