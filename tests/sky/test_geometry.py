import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.wcs import WCS
from hypothesis import given
from hypothesis import strategies as st

from skysieve.sky.draws import position_draws
from skysieve.sky.grid import Grid, block_sum
from skysieve.sky.images import SkyImage, read_sky_image
from skysieve.sky.projection import Projection, compass_name, position_angle_deg, separation_deg
from skysieve.sky.track import Track

centres = st.builds(Projection, st.floats(0, 359.99), st.floats(-89.9, 89.9))
offsets = st.floats(-40, 40)


@given(centres, offsets, offsets)
def test_the_plane_round_trips(projection, x, y):
    assert projection.to_plane(*projection.to_sky(x, y)) == pytest.approx((x, y), abs=1e-8)


@given(centres, offsets, st.floats(0.01, 40))
def test_angles_agree_with_astropy(projection, x, y):
    centre = SkyCoord(projection.ra, projection.dec, unit="deg")
    point = SkyCoord(*projection.to_sky(x, y), unit="deg")
    distance = projection.distance_deg(point.ra.deg, point.dec.deg)
    assert distance == pytest.approx(centre.separation(point).deg, abs=1e-8)
    turned = position_angle_deg(x, y) - centre.position_angle(point).deg
    assert np.sin(np.radians(turned / 2)) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("centre", [(0.1, 0), (180, 70), (10, 89), (300, -90)])
def test_pixels_have_true_areas_and_the_wcs_agrees(centre, tmp_path):
    rng = np.random.default_rng(0)
    ra, dec = rng.uniform(0, 360, 500_000), np.degrees(np.arcsin(rng.uniform(-1, 1, 500_000)))
    grid = Grid(*centre, pixel_deg=20, west=2, south=1, columns=4, rows=3)
    counts = grid.sum(grid.index(*grid.projection.to_plane(ra, dec)))
    expected = len(ra) * 400 / 41_253
    assert np.abs(counts - expected).max() < 4 * np.sqrt(expected)

    SkyImage(grid, counts, "stars").save(tmp_path / "map.fits", simulated=True)
    world = WCS(fits.getheader(tmp_path / "map.fits")).pixel_to_world(
        *np.meshgrid(range(4), range(3))
    )
    ours = grid.projection.to_sky(*grid.centres())
    assert separation_deg(world.ra.deg, world.dec.deg, *ours).max() < 1e-8
    assert read_sky_image(tmp_path / "map.fits")[0] == grid


def test_a_coarser_grid_holds_the_same_points():
    x, y = np.random.default_rng(1).normal(0.3, 1, (2, 1000))
    grid = Grid.covering(Projection(10, 20), 0.05, x, y, multiple=2)
    coarse = grid.coarsened(2)
    counts = coarse.sum(coarse.index(x, y))
    assert counts.sum() == 1000
    np.testing.assert_array_equal(block_sum(grid.sum(grid.index(x, y)), 2), counts)


def test_compass_names():
    names = [compass_name(angle) for angle in (359, 50, 100, 222)]
    assert names == ["north", "north-east", "east", "south-west"]


def test_track_coordinates_invert_and_lengths_are_true_angles():
    arc = Track.arc(40, 6, 0.08)
    along, across = np.random.default_rng(2).uniform([0.5, -0.5], [5.5, 0.5], (200, 2)).T
    np.testing.assert_allclose(
        arc.coordinates(*arc.at(along, across), 1), [along, across], atol=0.01
    )
    assert np.isnan(arc.coordinates(np.array([-3.0]), np.array([-3.0]), 1)).all()

    radial = Track.arc(0, 40, 0)
    tip = Projection(0, 0).to_sky(radial.x[-1], radial.y[-1])
    assert radial.length_deg == pytest.approx(tip[1], rel=1e-4)


def test_draws_are_uniform_independent_and_tied_to_the_position():
    ra, dec = (each.ravel() for each in np.meshgrid(np.arange(300) / 1e3, np.arange(300) / 1e3))
    draws = position_draws(ra, dec, 1, "a")
    assert np.abs(np.histogram(draws, 10, (0, 1))[0] - 9000).max() < 4 * np.sqrt(9000)
    for other in (position_draws(ra, dec, 2, "a"), position_draws(ra, dec, 1, "b"), ra, dec):
        assert abs(np.corrcoef(draws, other)[0, 1]) < 4 / 300
    np.testing.assert_array_equal(position_draws(ra[::-1], dec[::-1], 1, "a"), draws[::-1])


def test_adding_into_an_image_skips_points_off_the_grid():
    x, y, values = np.random.default_rng(2).normal(0, 1, (3, 1000))
    grid = Grid(10, 20, pixel_deg=0.5, west=2, south=1, columns=4, rows=3)
    index, totals, counts = grid.index(x, y), np.ones(grid.shape), np.zeros(grid.shape, np.float32)
    grid.add(totals, index, values)
    grid.add(counts, index)
    edges = np.linspace(-0.5, 1, 4), np.linspace(-1, 1, 5)
    np.testing.assert_allclose(totals, 1 + np.histogram2d(y, x, edges, weights=values)[0])
    np.testing.assert_array_equal(counts, np.histogram2d(y, x, edges)[0])
