import numpy as np
import pytest
from scipy.ndimage import binary_erosion

from skysieve.sky.footprint import find_footprint
from skysieve.sky.smoothing import local_plane, weighted_gaussian


def striped_sky():
    sky = np.ones((900, 900), bool)
    for start in range(20, 900, 60):
        sky[start : start + 20, 50:-50] = False
    return sky


@pytest.mark.parametrize("density", [0.15, 0.6, 4])
def test_holes_are_found_and_their_edges_keep_the_true_density(density):
    sky = striped_sky()
    counts = np.random.default_rng(0).poisson(density * sky)
    covered = find_footprint(counts > 0, np.full(sky.shape, density), 12)
    assert (covered & ~sky).sum() < 0.005 * (~sky).sum()
    assert covered[binary_erosion(sky, iterations=6)].mean() > 0.98
    edge = covered & ~binary_erosion(covered, iterations=2)
    assert counts[edge].mean() == pytest.approx(density, abs=4 * np.sqrt(density / edge.sum()))


def test_smoothing_ignores_holes_and_edges():
    sky = striped_sky()[:200, :200]
    smooth = weighted_gaussian(np.where(sky, 3.0, np.nan), sky.astype(float), 4)
    np.testing.assert_allclose(smooth[sky], 3)


def test_the_local_plane_follows_a_gradient_to_the_edge():
    sky = striped_sky()[:200, :300].astype(float)
    rows, columns = np.indices(sky.shape)
    truth = 100 + 0.3 * rows + 0.2 * columns
    # A local mean would be 7% off in the corners.
    np.testing.assert_allclose(local_plane(truth * sky, sky, 20), truth, rtol=0.005)
