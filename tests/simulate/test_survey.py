import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from pydantic import ValidationError
from scipy.spatial import KDTree
from scipy.stats import ks_2samp

from skysieve.config.simulation import SimulatedStars
from skysieve.errors import InputError
from skysieve.simulate.populations import PAL5
from skysieve.simulate.selection import point_sources
from skysieve.simulate.survey import Survey
from skysieve.sky.projection import separation_deg
from skysieve.storage import read_json
from tests.running import run_snakemake

SMALL = {"ra": (228.2, 229.9), "dec": (-0.9, 0.7)}


def survey(seed=0, **settings):
    return Survey(SimulatedStars(simulate="pal5", **settings), seed)


def labelled_stars(simulated):
    catalog, components = simulated.tables()
    stars, rows = point_sources(catalog)
    return stars, components["component"].to_numpy()[rows]


def test_the_full_survey_has_the_papers_numbers():
    # A fiftieth of the sources, scaled back up. The paper has 15.3 and 4.08 million.
    catalog = survey(galaxies=1, density=0.02).tables()[0]
    stars = point_sources(catalog)[0]
    assert 50 * len(catalog) == pytest.approx(15.3e6, rel=0.05)
    assert 50 * len(stars) == pytest.approx(4.08e6, rel=0.08)
    assert np.mean(catalog["type"].to_numpy() == 3) == pytest.approx(7.89 / 15.3, abs=0.05)
    assert stars.ebv.mean() == pytest.approx(0.057, abs=0.01)
    equator = stars.ra[abs(stars.dec) < 1]
    assert np.sum(abs(equator - 243) < 1) > 1.5 * np.sum(abs(equator - 222) < 1)


def test_thinning_galaxies_leaves_as_many_point_sources():
    counts = [len(point_sources(survey(galaxies=g, **SMALL).tables()[0])[0]) for g in (0, 1)]
    assert counts[0] == pytest.approx(counts[1], rel=0.03)


@pytest.fixture(scope="module")
def rich():
    simulated = survey(density=20, ra=(228.8, 229.25), dec=(-0.33, 0.11), galaxies=0)
    stars, component = labelled_stars(simulated)
    return stars, component, simulated.projection.distance_deg(stars.ra, stars.dec)


def test_the_candidates_are_as_many_as_the_papers(rich):
    _, component, radius = rich
    inside = component[radius < 0.13]
    members = np.isin(inside, ["cluster", "north-east tail", "south-west tail"]).sum()
    assert len(inside) / 20 == pytest.approx(1523, rel=0.03)
    assert members / 20 == pytest.approx(957, rel=0.03)
    assert "compact galaxy" in inside


def test_the_cuts_leave_the_known_population_with_its_faint_stars_farther_out(rich):
    stars, component, radius = rich
    r, radius = stars.cut_mag[component == "cluster"], radius[component == "cluster"]
    assert ks_2samp(r, PAL5.sample(50_000, np.random.default_rng(0))[:, 2]).statistic < 0.02
    assert np.median(radius[r > 21.3]) > 1.05 * np.median(radius[r < 20.3])


def test_tails_follow_their_truth():
    simulated = survey(tail_strength=20, ra=(226.1, 231.9), dec=(-1.9, 1.9), density=0.5)
    stars, component = labelled_stars(simulated)
    for tail in simulated.truth()["tails"]:
        own = stars[component == f"{tail['name']} tail"]
        track = np.column_stack(simulated.projection.to_plane(tail["ra"], tail["dec"]))
        points = np.column_stack(simulated.projection.to_plane(own.ra, own.dec))
        offset, nearest = KDTree(track).query(points)
        stretch = (tail["distance_deg"] > 0.5) & (tail["distance_deg"] < 2)
        expected = tail["stars_per_deg"][stretch].sum() * 0.05
        assert stretch[nearest].sum() == pytest.approx(expected, rel=0.1)
        scaled = (offset / tail["width_deg"][nearest])[stretch[nearest]]
        assert np.sqrt(np.mean(scaled**2)) == pytest.approx(1, abs=0.06)


def test_the_true_track_is_the_published_one(real_data):
    from astropy.table import Table

    published = Table.read(real_data / "reference" / "pal5-track.ecsv")
    ra, dec = np.array(published["ra"]), np.array(published["dec"])
    for tail in survey().truth()["tails"]:
        keep = (tail["distance_deg"] > 0.7) & (tail["dec"] > -4.5) & (tail["ra"] < 241.5)
        apart = separation_deg(tail["ra"][keep, None], tail["dec"][keep, None], ra, dec)
        assert np.median(apart.min(axis=1)) < 0.04


def test_no_tails():
    simulated = survey(tail_strength=0, **SMALL)
    assert not [name for name in set(labelled_stars(simulated)[1]) if "tail" in name]
    assert simulated.truth()["tails"] == []


def test_holes_are_empty_and_m5_stands_around_its_own():
    simulated = survey(ra=(228.1, 233.9), dec=(2.01, 3.9))
    stars, component = labelled_stars(simulated)
    holes = simulated.truth()["round_holes"]
    for ra, dec, radius in zip(*holes.values(), strict=True):
        if 228 < ra < 234 and 2 < dec < 4:
            assert separation_deg(ra, dec, stars.ra, stars.dec).min() > radius
    assert simulated.covers(stars.ra, stars.dec).all()
    assert not simulated.covers(holes["ra"], holes["dec"]).any()
    assert np.sum(component == "m5") > 3000


def test_neither_order_nor_id_betrays_the_members():
    catalog, components = survey(ra=(228.1, 229.9), dec=(-0.9, 0.9)).tables()
    member = components["component"].to_numpy() == "cluster"
    ids = catalog["objID"].to_numpy()
    assert (np.diff(ids) > 0).all()
    assert ks_2samp(ids[member] - ids[0], ids[~member] - ids[0]).pvalue > 0.001
    assert "component" not in catalog.column_names


def test_threads_change_no_byte_and_seeds_do(tmp_path):
    written = []
    for seed, threads in ((0, 1), (0, 3), (1, 1)):
        paths = tmp_path / "stars.parquet", tmp_path / "components.parquet"
        survey(seed, ra=(226, 233), dec=(-2, 2), density=0.1).write(*paths, threads)
        written.append([path.read_bytes() for path in paths])
    assert written[0] == written[1]
    assert written[0][0] != written[2][0]


def test_a_box_holds_the_wider_surveys_own_rows():
    wide, box = survey(ra=(227, 231), dec=(-1, 1)).tables()[0], survey(**SMALL).tables()[0]
    assert wide.filter(pc.is_in(wide["objID"], box["objID"])).equals(box)


@pytest.mark.parametrize("position", [(0.1, 0), (180, 70), (10, 89), (-15, -90)])
def test_a_move_is_a_rigid_rotation(position):
    moved = survey(moved_to=position, **SMALL)
    before, after = survey(**SMALL).tables()[0], moved.tables()[0]
    assert before.drop(["ra", "dec"]).equals(after.drop(["ra", "dec"]))
    separations = []
    for table, centre in ((before, (229.022, -0.112)), (after, position)):
        ra, dec = table["ra"].to_numpy(), table["dec"].to_numpy()
        neighbours = separation_deg(ra[1:], dec[1:], ra[:-1], dec[:-1])
        separations.append(np.r_[neighbours, separation_deg(*centre, ra, dec)])
    np.testing.assert_allclose(*separations, atol=1e-9)
    assert moved.covers(ra, dec).all()
    start = moved.truth()["tails"][0]
    assert separation_deg(*position, start["ra"][0], start["dec"][0]) < 1e-6


def test_bad_boxes_are_refused():
    with pytest.raises(ValidationError, match=r"must be \[low, high\]"):
        survey(ra=(231, 227))
    with pytest.raises(InputError, match="no sources at RA"):
        survey(ra=(255, 260)).tables()


def test_the_rule_writes_skyservers_columns_and_a_separate_truth(tmp_path):
    catalog = {"simulate": "pal5", "ra": [228, 230], "dec": [-1, 1]}
    tails = {"catalog": catalog, "cluster": {"ra": 229.022, "dec": -0.112}}
    run_snakemake(tmp_path, {"name": "box", "seed": 5, "tails": tails}, "simulate_stars")
    folder = tmp_path / "results" / "box" / "simulated"
    table = pq.read_table(folder / "stars.parquet")
    assert table.equals(Survey(SimulatedStars(**catalog), 5).tables()[0])
    per_band = [f"{n}_{b}" for n in ("psfMag", "psfMagErr", "extinction") for b in "ugriz"]
    assert set(table.column_names) == {"objID", "ra", "dec", "type", "expMag_r", *per_band}
    assert 0 < np.mean(table["psfMag_u"].to_numpy() == -9999) < 0.01
    assert pq.read_table(folder / "stars-components.parquet")["objID"].equals(table["objID"])
    assert read_json(folder / "stars-truth.json")["seed"] == 5
