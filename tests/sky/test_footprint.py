import numpy as np
import pytest
from scipy.ndimage import binary_erosion

from skysieve.catalog.stars import Stars
from skysieve.config.tails import Cluster
from skysieve.simulate.stars.clusters import KingCluster
from skysieve.sky.cone import find_cone
from skysieve.sky.footprint import find_footprint
from skysieve.sky.projection import Projection
from skysieve.sky.smoothing import local_plane, weighted_gaussian
from skysieve.tails.survey import survey_field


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


def footprint_of(rng, sky, cluster_stars, field_per_deg2):
    """Return the field around a cluster that outnumbers it, of the stars where `sky(x, y)`."""
    cluster = KingCluster(0.6, 25, cluster_stars).offsets_deg(cluster_stars, rng)
    x, y = np.c_[np.array(cluster), rng.uniform(-0.6, 0.6, (2, int(1.44 * field_per_deg2)))]
    x, y = x[sky(x, y)], y[sky(x, y)]
    mag = np.full(len(x), 20.0)
    stars = Stars(("r",), *Projection(200, 30).to_sky(x, y), mag[:, None], mag, 0 * mag)
    return survey_field(lambda: [stars], Cluster(ra=200, dec=30)), x, y


@pytest.mark.parametrize(("radius", "offset"), [(0.5, 0), (0.2, 0), (0.4, 0.1)])
def test_a_cone_that_its_cluster_dominates_is_whole(radius, offset):
    field, x, y = footprint_of(
        np.random.default_rng(0), lambda x, y: np.hypot(x - offset, y) < radius, 30_000, 2500
    )
    assert field.coverage.sum() * 0.05**2 == pytest.approx(np.pi * radius**2, rel=0.02)
    assert field.annulus_areas_deg2(np.array([0, 1])) == pytest.approx(np.pi * radius**2, rel=0.02)
    assert field.covers(x, y).mean() > 0.999


def test_a_cone_keeps_its_real_holes():
    def sky(x, y):
        return (np.hypot(x, y) < 0.5) & (np.hypot(x - 0.3, y) > 0.1)

    field, _, _ = footprint_of(np.random.default_rng(1), sky, 30_000, 2500)
    assert not field.covers(np.array([0.3, 0.36]), np.array([0, 0.0])).any()
    assert field.coverage.sum() * 0.05**2 == pytest.approx(np.pi * (0.5**2 - 0.1**2), rel=0.03)


@pytest.mark.parametrize("half", [0.5, 0.3])
def test_a_box_that_its_cluster_dominates_has_no_holes(half):
    field, _, _ = footprint_of(
        np.random.default_rng(2), lambda x, y: np.maximum(abs(x), abs(y)) < half, 30_000, 2500
    )
    x, y = np.random.default_rng(3).uniform(0.04 - half, half - 0.04, (2, 5000))
    assert field.covers(x, y).mean() > 0.98
    assert not field.covers(np.array([half + 0.04]), np.zeros(1)).any()


def sparse_pixels(rng, field_stars, boxed):
    """Return the pixels that 85 members and a few field stars occupy, in a box or a cone."""
    radius, angle = 50 * np.sqrt(rng.random(field_stars)), rng.uniform(0, 2 * np.pi, field_stars)
    field = radius * [np.cos(angle), np.sin(angle)]
    if boxed:
        field = rng.uniform(-40, 40, field.shape)
    occupied = np.zeros((128, 128), bool)
    occupied[tuple((np.c_[field, rng.normal(0, 8, (2, 85))] + 64).astype(int))] = True
    return occupied


def test_a_cone_of_two_dozen_field_stars_is_recognised():
    rng = np.random.default_rng(4)
    cones = [find_cone(sparse_pixels(rng, 24, boxed=False)) for _ in range(100)]
    areas = [cone[0].sum() for cone in cones if cone]
    assert len(areas) >= 93
    assert np.median(areas) == pytest.approx(np.pi * 50**2, rel=0.15)


def test_a_sparse_box_is_not_taken_for_a_cone():
    rng = np.random.default_rng(5)
    assert sum(bool(find_cone(sparse_pixels(rng, 100, boxed=True))) for _ in range(100)) <= 3
