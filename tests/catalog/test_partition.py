import numpy as np
import pytest

from skysieve.catalog.files import describe_file, expand_paths
from skysieve.catalog.partition import check_stars_remain
from skysieve.catalog.stars import read_stars
from skysieve.config.catalog import RegionBox
from skysieve.errors import InputError
from skysieve.report.catalog import catalog_chapter
from skysieve.sky.regions import Regions
from skysieve.storage import write_json
from tests.catalog.samples import FIRST_ID, removed, save, sources, stars_in

# ra, type, mode, psfMag_r, expMag_r. Extinction is 0.5 throughout.
ROWS = [
    (225, 6, 1, 20.0, 19.98),
    (229.5, 6, 1, 22.5, 22.5),
    (235, 6, 1, 14.5, 14.5),
    (225, 6, 2, 20.0, 20.0),
    (225, 3, 1, 20.0, 19.0),
    (235, 6, 1, -9999, -9999),
    (235, 6, 1, 20.0, 19.94),
    (235, 6, 1, 22.6, 22.6),
    (225, 6, 1, 14.4, 14.4),
    (250, 6, 1, 20.0, 20.0),
    ("", 6, 1, 20.0, 20.0),
]
BOXES = {"R1": (220, 230), "R2": (229, 240), "empty": (10, 20)}
REGIONS = Regions.from_boxes({n: RegionBox(ra=ra, dec=(-5, 5)) for n, ra in BOXES.items()})


@pytest.fixture
def survey(tmp_path):
    names = ("ra", "type", "mode", "psfMag_r", "expMag_r")
    columns = dict(zip(names, zip(*ROWS, strict=True), strict=True))
    return save(tmp_path, columns | {"dec": np.linspace(0, 1, 11), "extinction_r": [0.5] * 11})


def test_each_source_is_kept_or_counted_once(survey, tmp_path):
    stars, summary = stars_in(survey, regions=REGIONS)
    assert stars["cut_mag"].to_pylist() == [19.5, 22, 14]
    assert summary["kept"] == {"R1": 2, "R2": 1, "empty": 0}
    assert summary["unplaced"] == {"no position": 1, "outside every region": 1}
    assert {cut["cut"]: list(cut["removed"].values()) for cut in summary["cuts"]} == {
        "not the primary detection": [1, 0, 0],
        "type is not star": [1, 0, 0],
        "no r magnitude": [0, 1, 0],
        "r_psf - r_exp is not below 0.05": [0, 1, 0],
        "r is outside 14 to 22": [1, 1, 0],
        "repeat of an earlier row": [0, 0, 0],
    }
    assert not list(read_stars([tmp_path / "empty.region"]))
    edges, stars, galaxies = (
        np.array(summary["concentration"][k]) for k in ("edges", "star", "galaxy")
    )
    assert np.repeat(edges[:-1], stars).tolist() == [0, 0, 0.02, 0.06]
    assert np.repeat(edges[:-1], galaxies).tolist() == [1]


def test_the_chapter_accounts_for_every_source(survey, tmp_path):
    summary = stars_in(survey, regions=REGIONS)[1]
    write_json(
        tmp_path / "c.json", summary | {"simulated": True, "files": [describe_file(str(survey))]}
    )
    chapter = catalog_chapter(tmp_path / "c.json")
    cuts = chapter.tables[0]
    assert "3 stars with 14 ≤ r ≤ 22 were kept from 11 simulated sources." in chapter.notes
    assert cuts.header == ("", "R1", "R2", "empty", "All")
    assert [cuts.rows[0][1:], cuts.rows[-1][1:]] == [["5", "4", "0", "9"], ["2", "1", "0", "3"]]
    assert "outside every region: 1" in cuts.note


def test_cuts_can_be_changed_or_turned_off(survey):
    cuts = {"by_type": False, "max_concentration": None, "bright_mag": 15, "faint_mag": 23}
    assert stars_in(survey, {"primary": None}, cuts)[0]["id"].to_pylist() == [0, 1, 3, 4, 6, 7, 9]


@pytest.mark.parametrize(
    ("name", "star", "other"),
    [
        ("type", "6.0", "3.0"),
        ("class", " star", "QSO"),
        ("type", "PSF", "REX"),
        ("refExtendedness", 0.0, 1.0),
        ("EXTENDED_CLASS_COADD", 1, 3),
    ],
)
def test_each_survey_names_its_stars(tmp_path, name, star, other):
    stars, _ = stars_in(save(tmp_path, sources(4) | {name: [other, star, "", star]}))
    assert stars["id"].to_pylist() == [FIRST_ID + 1, FIRST_ID + 3]


def test_an_unknown_type_coding_is_asked_about(tmp_path):
    path = save(tmp_path, sources(4) | {"type": [-1, 1, 1, -1]})
    with pytest.raises(InputError, match=r"holds -1, 1.*cuts.star_types"):
        stars_in(path)
    assert len(stars_in(path, cuts={"star_types": [-1]})[0]) == 2


def test_an_emptied_catalogue_names_the_cut(survey):
    with pytest.raises(InputError, match='"r is outside 30 to 31" removed the last 6'):
        check_stars_remain(stars_in(survey, cuts={"bright_mag": 30, "faint_mag": 31})[1])
    elsewhere = Regions.from_boxes({"far": RegionBox(ra=(0, 1), dec=(0, 1))})
    with pytest.raises(InputError, match=r"outside every region.*tails.regions"):
        check_stars_remain(stars_in(survey, regions=elsewhere)[1])


def test_ra_in_hours_is_noticed_but_a_field_at_small_ra_is_not(tmp_path):
    columns = sources()
    summary = stars_in(save(tmp_path, columns | {"ra": np.divide(columns["ra"], 15)}))[1]
    with pytest.raises(InputError, match=r"`ra` seems to be in hours: all 12 values .* 15\.2"):
        check_stars_remain(summary, cluster_ra=229)
    check_stars_remain(summary, cluster_ra=15)


@pytest.mark.parametrize(
    ("band", "half_complete", "cut_off", "faint"),
    [("r", 22.6, 30, 22), ("r", 22.6, 23, 22), ("r", 25.2, 30, 24.25), ("g", 30, 22.5, 22.5)],
)
def test_the_faint_limit_follows_the_depth(tmp_path, band, half_complete, cut_off, faint):
    rng = np.random.default_rng(0)
    mags = min(cut_off, half_complete + 1.5) - rng.exponential(3, 30_000)
    mags = mags[(mags > 14) & (mags + rng.logistic(0, 0.2, len(mags)) < half_complete)]
    # Sorted, so that the first rows say nothing of the depth.
    columns = sources(len(mags))
    path = save(tmp_path, {"ra": columns["ra"], "dec": columns["dec"], band: np.sort(mags)})
    stars, summary = stars_in(path)
    # The peak of the counts is found to within a bin of 0.25 mag.
    assert summary["magnitude_range"] == pytest.approx([14, faint], abs=0.25 * (faint > 23))
    assert len(stars) == (mags.astype(np.float32) <= summary["magnitude_range"][1]).sum()


def test_files_may_differ_in_layout_but_not_in_photometry(tmp_path):
    first = save(tmp_path, sources(3) | {"run": [1, 2, 3]}, "a.csv")
    second = save(tmp_path, dict(reversed(sources(2, "{}mag", seed=1).items())), "b.csv")
    header_only = save(tmp_path, sources(0), "c.csv")
    stars, summary = stars_in([header_only, first, second])
    assert stars["input.run"].to_pylist() == [1, 2, 3, None, None]
    assert not removed(summary)
    with pytest.raises(InputError, match="do not hold the same photometry"):
        stars_in([first, save(tmp_path, sources(name="dered_{}"), "d.csv")])


def test_globs_are_expanded_and_each_file_is_read_once(tmp_path):
    paths = [str(save(tmp_path, "", name)) for name in ("a.csv", "b[1].csv")]
    assert expand_paths([paths[1], f"{tmp_path}/*.csv"], "key") == paths[::-1]
    for pattern, cause in ((f"{tmp_path}/*.fits", "key: no file"), (str(tmp_path), "a folder")):
        with pytest.raises(InputError, match=cause):
            expand_paths([pattern], "key")
