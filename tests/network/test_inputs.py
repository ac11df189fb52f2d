import numpy as np

from skysieve.network.inputs import Imputer, Scaling, missing_patterns


def test_each_row_is_listed_once_under_its_own_pattern():
    values = np.where(np.random.default_rng(0).random((500, 70)) < 0.01, np.nan, 1)
    groups = list(missing_patterns(values))
    assert sorted(np.concatenate([rows for _, rows in groups])) == list(range(500))
    assert len({known.tobytes() for known, _ in groups}) == len(groups)
    assert all((np.isfinite(values[rows]) == known).all() for known, rows in groups)


def test_gaps_get_the_conditional_gaussian():
    imputer = Imputer(np.array([1.0, 2.0]), np.array([[1, 0.6], [0.6, 1]]))
    values = np.array([[2, np.nan], [np.nan, np.nan], [5, 7]])
    np.testing.assert_allclose(imputer.filled(values), [[2, 2.6], [1, 2], [5, 7]])
    copies = np.array(list(imputer.completions(values, 16)))
    np.testing.assert_allclose(copies[:, 0].mean(axis=0), [2, 2.6])
    np.testing.assert_allclose(copies[:, 0].std(axis=0), [0, 0.8], atol=1e-12)


def test_wild_values_do_not_move_the_quantile_scalings():
    features = np.random.default_rng(0).normal(3, 2, (100_000, 1))
    features[:10] = 1e6
    robust, quartiles = Scaling.robust(features), Scaling.by_quartiles(features, 0.01)
    np.testing.assert_allclose([robust.mean, robust.deviation], [[3], [2]], rtol=0.02)
    np.testing.assert_allclose(quartiles.deviation, 1.349 * 2, rtol=0.02)
