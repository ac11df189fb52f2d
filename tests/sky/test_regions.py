import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skysieve.config.catalog import RegionBox
from skysieve.sky.regions import OUTSIDE, Regions, wrap_ra

BOXES = st.tuples(st.integers(-360, 359), st.integers(1, 360), st.integers(-90, 89))


@given(st.lists(BOXES, min_size=1, max_size=6), st.booleans())
def test_the_first_box_that_holds_a_position_owns_it(boxes, wrap_edges):
    ra, dec = (axis.ravel() for axis in np.mgrid[0:360:2.5, -90:91:10])
    expected = np.full(len(ra), OUTSIDE)
    settings = {}
    for index, (west, width, south) in enumerate(boxes):
        east, north = west + width, min(south + 60, 90)
        inside = np.any([(west <= ra + t) & (ra + t <= east) for t in (-360, 0, 360)], axis=0)
        expected[(expected == OUTSIDE) & inside & (south <= dec) & (dec <= north)] = index
        edges = (west % 360, east % 360) if wrap_edges and width < 360 else (west, east)
        settings[f"R{index}"] = RegionBox(ra=edges, dec=(south, north))
    np.testing.assert_array_equal(Regions.from_boxes(settings).owners(ra, dec), expected)


@pytest.mark.parametrize("count", [1, 2, 16])
def test_tiles_share_a_field_evenly(count):
    ra = wrap_ra(np.random.default_rng(0).uniform(-5, 5, 80_000))
    shares = np.bincount(Regions.tiles(count).owners(ra, 0 * ra), minlength=count) / len(ra)
    np.testing.assert_allclose(shares, 1 / count, rtol=0.1)


@given(st.floats(-360, 360))
def test_wrapping_keeps_the_direction(ra):
    (wrapped,) = wrap_ra(np.array([ra]))
    assert 0 <= wrapped < 360
    assert np.exp(1j * np.radians(wrapped)) == pytest.approx(np.exp(1j * np.radians(ra)), abs=1e-12)
