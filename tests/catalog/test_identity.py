import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skysieve.catalog.columns.identity import SeenKeys
from skysieve.catalog.galaxies import Galaxies
from tests.catalog.samples import FIRST_ID, galaxies_in, removed, save, sources, stars_in


def rows_of(columns, rows):
    return {name: [values[row] for row in rows] for name, values in columns.items()}


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ([FIRST_ID, "", FIRST_ID + 1], [FIRST_ID, None, FIRST_ID + 1]),
        ([1, 2**63 + 1, 2**64 - 1], [1, 2**63 + 1, 2**64 - 1]),
        ([-1, 2**63 + 1, 2**70], ["-1", str(2**63 + 1), str(2**70)]),
        (["007", "7", "08"], ["007", "7", "08"]),
        (["J1516-0006", "=1+1", "<b>"], ["J1516-0006", "=1+1", "<b>"]),
        (["5.0", "", f"{FIRST_ID}.0"], [5, None, FIRST_ID]),
        (["1.23765E+18"] * 3, [0, 1, 2]),
        ([1237652943176130000] * 3, [0, 1, 2]),
        ([""] * 3, [0, 1, 2]),
    ],
)
def test_ids_are_exact_or_else_row_numbers(tmp_path, written, expected):
    path = save(tmp_path, sources(3) | {"objID": written})
    assert stars_in(path)[0]["id"].to_pylist() == expected
    galaxies = galaxies_in(path)
    assert galaxies.id.to_pylist() == expected
    assert len(set(galaxies.object_key)) == 3


def test_row_numbers_count_cut_rows_and_run_on_across_files(tmp_path):
    parts = [sources(3, seed=seed) for seed in (1, 2)]
    parts[0]["r"][1] = 25
    parts[1]["objID"] = ["1.23765E+18"] * 3
    paths = [save(tmp_path, part, f"{n}.csv") for n, part in enumerate(parts)]
    assert stars_in(paths)[0]["id"].to_pylist() == [0, 2, 3, 4, 5]
    assert galaxies_in(paths).id.to_pylist() == list(range(6))


@pytest.mark.parametrize("with_ids", [True, False])
def test_overlapping_files_give_each_star_once(tmp_path, with_ids):
    columns = {name: values for name, values in sources().items() if with_ids or name != "objID"}
    paths = [save(tmp_path, rows_of(columns, range(n, n + 8)), f"{n}.csv") for n in (0, 4)]
    stars, summary = stars_in(paths)
    assert stars["ra"].to_pylist() == columns["ra"]
    assert removed(summary) == {"repeat of an earlier row": 4}


def test_an_id_reused_elsewhere_on_the_sky_is_another_star(tmp_path):
    assert len(stars_in(save(tmp_path, sources() | {"objID": [1, 2, 3] * 4}))[0]) == 12


@pytest.mark.parametrize("ids", ["repeated", "counter", "ruined"])
def test_rows_of_one_galaxy_share_a_key(tmp_path, ids):
    rows = [0, 1, 2, 0, 3, 1]
    columns = rows_of(sources(), rows)
    if ids == "repeated":
        columns["u"][3] += 0.01
    else:
        columns["objID"] = list(range(6)) if ids == "counter" else ["1.23765E+18"] * 6
    keys = galaxies_in(save(tmp_path, columns)).object_key
    np.testing.assert_array_equal(np.equal.outer(keys, keys), np.equal.outer(rows, rows))


def test_galaxies_can_be_sliced_and_joined(tmp_path):
    galaxies = galaxies_in(save(tmp_path, sources() | {"class": ["GALAXY", "QSO", ""] * 4}))
    assert galaxies.is_galaxy.tolist() == [True, False, True] * 4
    joined = Galaxies.concatenate([galaxies[10:], galaxies[~galaxies.is_galaxy]])
    rows = [10, 11, 1, 4, 7, 10]
    assert joined.id.to_pylist() == [FIRST_ID + row for row in rows]
    np.testing.assert_array_equal(joined.mags["plain"], galaxies.mags["plain"][rows])
    assert joined.redshift is None


@given(st.lists(st.lists(st.integers(0, 40), max_size=15), max_size=12))
def test_seen_keys_agrees_with_a_set(batches):
    seen, history = SeenKeys(), []
    for batch in batches:
        expected = [key in history + batch[:at] for at, key in enumerate(batch)]
        assert seen.add(np.array(batch, np.uint64)).tolist() == expected
        history += batch
