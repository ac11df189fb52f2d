import numpy as np
import pytest

from skysieve.plots.sky import sky_axes
from skysieve.plots.style import new_figure
from skysieve.sky.grid import Grid


@pytest.mark.parametrize("centre", [(229, 0), (0.1, 0), (180, 70), (10, 89), (40, -88)])
def test_tick_labels_are_the_coordinates_where_they_stand(centre):
    grid = Grid(*centre, pixel_deg=0.05, west=80, south=60, columns=160, rows=120)
    axes = sky_axes(new_figure(), grid)
    assert axes.xaxis_inverted()
    ra = grid.projection.to_sky(axes.get_xticks(), -3)[0]
    dec = grid.projection.to_sky(4, axes.get_yticks())[1]
    for truth, labels in ((ra, axes.get_xticklabels()), (dec, axes.get_yticklabels())):
        shown = np.array([float(each.get_text().replace("\N{MINUS SIGN}", "-")) for each in labels])
        assert len(shown) >= 2
        np.testing.assert_allclose((shown - truth + 180) % 360, 180, atol=0.01)
