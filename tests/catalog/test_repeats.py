import numpy as np
import pytest

from skysieve.catalog import repeats
from skysieve.sky.regions import Regions
from tests.catalog.samples import FIRST_ID, removed, save, stars_in

ARCSEC = 1 / 3600


def field(count=400, ra=229.0, dec=0.0, width=0.05, seed=0):
    rng = np.random.default_rng(seed)
    r = rng.uniform(15, 21, count)
    return {
        "id": FIRST_ID + np.arange(count),
        "ra": (ra + rng.uniform(-width, width, count) / np.cos(np.radians(dec))) % 360,
        "dec": dec + rng.uniform(-width, width, count),
        "g": r + rng.uniform(0.2, 1.4, count),
        "r": r,
        "number": np.arange(count),
    }


def part(columns, rows, renumber=False):
    some = {name: values[rows] for name, values in columns.items()}
    return some | ({"id": 1 + np.arange(len(some["id"]))} if renumber else {})


def rounded(columns):
    digits = {"ra": 4, "dec": 4, "g": 2, "r": 2}
    return columns | {name: columns[name].round(n) for name, n in digits.items()}


def measured_again(columns):
    rng, count = np.random.default_rng(1), len(columns["id"])
    errors = {"ra": 0.1 * ARCSEC, "dec": 0.1 * ARCSEC, "g": 0.04, "r": 0.03}
    return columns | {name: columns[name] + rng.normal(0, e, count) for name, e in errors.items()}


def numbers_kept(folder, *parts):
    paths = [save(folder, columns, f"{n}.csv") for n, columns in enumerate(parts)]
    stars, summary = stars_in(paths, regions=Regions.tiles(3))
    assert summary["stars"] == len(stars) == summary["sources"] - sum(removed(summary).values())
    return sorted(stars["input.number"].to_pylist())


@pytest.mark.parametrize("change", [dict, rounded, measured_again])
@pytest.mark.parametrize("renumber", [False, True])
@pytest.mark.parametrize(("ra", "dec"), [(229, 0), (0, -40), (100, 89.9)])
def test_overlapping_files_give_each_star_once(tmp_path, monkeypatch, change, renumber, ra, dec):
    monkeypatch.setattr(repeats, "_KEYS_AT_ONCE", 50)
    stars = field(ra=ra, dec=dec)
    first, second = part(stars, np.s_[:300], renumber), part(stars, np.s_[100:], renumber)
    assert numbers_kept(tmp_path, first, change(second)) == list(range(400))


@pytest.mark.parametrize("dec", [0, 70])
def test_renumbered_repeats_are_found_across_ra_0(tmp_path, dec):
    stars = field(40) | {
        "ra": np.resize([0.00001, 359.99999], 40),
        "dec": dec + np.arange(40) / 997,
    }
    again = measured_again(part(stars, np.s_[:], renumber=True)) | {"ra": 360 - stars["ra"]}
    assert numbers_kept(tmp_path, stars, again) == list(range(40))


def test_the_first_copy_is_kept_and_its_missing_bands_are_counted(tmp_path):
    stars = field(20)
    second = rounded(stars) | {"g": np.full(20, 99)}
    paths = [save(tmp_path, part(stars, np.s_[:15]), "a.csv"), save(tmp_path, second, "b.csv")]
    kept, summary = stars_in(paths)
    assert kept["ra"].to_pylist() == [*stars["ra"][:15], *second["ra"][15:]]
    assert summary["missing"] == {"g": 5, "r": 0}


def test_a_repeat_is_found_across_ra_0_and_within_one_file(tmp_path):
    stars = part(field(2), [0, 1, 0, 0, 1])
    stars["ra"] = np.array([359.99995, 10, 0.00005, 0.0001, 10 + 2 * ARCSEC])
    assert numbers_kept(tmp_path, stars) == [0, 1, 1]


@pytest.mark.parametrize("renumber", [False, True])
@pytest.mark.parametrize("files", [1, 2])
def test_a_crowded_field_loses_no_star(tmp_path, renumber, files):
    # At 0.2 stars a square arcsecond, half of the stars have another within 1".
    stars = field(2000, width=50 * ARCSEC)
    parts = [part(stars, np.s_[start::files], renumber) for start in range(files)]
    assert numbers_kept(tmp_path, *parts) == list(range(2000))


@pytest.mark.parametrize("renumber", [False, True])
def test_close_pairs_outlive_an_overlap(tmp_path, renumber):
    stars = field(200)
    for name, step in (("ra", 0), ("dec", 0.6 * ARCSEC), ("g", 0.5), ("r", 0.5)):
        stars[name][1::2] = stars[name][::2] + step
    # The overlap's edges each part a pair.
    first, second = part(stars, np.s_[:151], renumber), part(stars, np.s_[51:], renumber)
    for change in (dict, rounded):
        assert numbers_kept(tmp_path, first, change(second)) == list(range(200))
    halves = [part(stars, np.s_[start::2], renumber) for start in (0, 1)]
    assert numbers_kept(tmp_path, *halves) == list(range(200))
