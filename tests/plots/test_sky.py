import numpy as np
import pytest
from matplotlib.backends.backend_agg import RendererAgg

from skysieve.plots.sky import sky_axes
from skysieve.plots.style import new_figure
from skysieve.sky.grid import Grid


def drawn(figure, monkeypatch):
    """Return each text that is drawn, by the pixel at its middle, and the pixels of the ticks."""
    texts, ticks = {}, []

    def record_text(self, gc, x, y, text, font, angle, ismath=False, mtext=None):
        width, height, _ = self.get_text_width_height_descent(text, font, ismath)
        texts[x + width / 2, self.height - y + height / 2] = text.replace("\N{MINUS SIGN}", "-")

    def record_tick(gc, marker, marker_transform, path, transform, face=None):
        ticks.extend(transform.transform(path.vertices))

    figure.draw_without_rendering()
    figure.set_layout_engine(None)
    monkeypatch.setattr(RendererAgg, "draw_text", record_text)
    renderer = RendererAgg(*figure.bbox.size, figure.dpi)
    renderer.draw_markers = record_tick
    figure.draw(renderer)
    return texts, np.array(ticks)


@pytest.mark.parametrize("centre", [(229, 0), (0.1, 0), (180, 70), (10, 89), (40, -88)])
def test_tick_labels_are_the_coordinates_where_they_stand(centre, monkeypatch):
    grid = Grid(*centre, pixel_deg=0.05, west=80, south=60, columns=160, rows=120)
    figure = new_figure(7, 5)
    axes = sky_axes(figure, grid)
    assert axes.xaxis_inverted()
    texts, ticks = drawn(figure, monkeypatch)
    shown = [0, 0]
    for pixel, text in texts.items():
        if "deg" not in text:
            nearest = ticks[np.argmin(np.hypot(*(ticks - pixel).T))]
            x, y = axes.transData.inverted().transform(nearest)
            is_dec = int(np.isclose(x, 4))
            truth = grid.projection.to_sky(x, y)[is_dec]
            assert (float(text) - truth + 180) % 360 == pytest.approx(180, abs=0.01)
            shown[is_dec] += 1
    assert min(shown) >= 2


def test_a_panel_can_leave_its_labels_to_a_neighbour(monkeypatch):
    figure = new_figure()
    sky_axes(figure, Grid(229, 0, 0.05, 80, 60, 160, 120), label_dec=False)
    texts = set(drawn(figure, monkeypatch)[0].values())
    assert {"RA (deg)", "230"} <= texts
    assert not {"Dec (deg)", "0"} & texts
