"""The whole method against the simulated survey's truth."""

import numpy as np
from scipy.spatial import KDTree

from skysieve.config.plots import PlotSettings
from skysieve.plots.style import save_figures
from skysieve.plots.zou2009.maps import contour_figures
from tests.paper_fields import paper_run, simulated_field

SEEDS = (0, 1, 2)


def true_tracks(seed, least_deg=0.0, most_deg=np.inf):
    """Return the plane x and y of the north-east and the south-west tail."""
    made, tracks = simulated_field(seed), []
    for tail in made.survey.truth()["tails"]:
        part = (tail["distance_deg"] >= least_deg) & (tail["distance_deg"] <= most_deg)
        tracks.append(np.array(made.field.projection.to_plane(tail["ra"][part], tail["dec"][part])))
    return tracks


def track_significances(seed, tail_strength=1.0):
    """The map's mean along each true tail, in units of its scatter along turned copies."""
    sky = paper_run(seed, tail_strength)[3].sky
    turns = np.exp(1j * np.radians(np.r_[0, 20:161:10, 200:341:10]))
    heights = []
    for x, y in true_tracks(seed, 0.5, 3.5):
        points = np.outer(turns, x + 1j * y)
        values = sky.grid.lookup(sky.significance, points.real, points.imag, np.nan)
        heights.append(np.nanmean(values, axis=1))
    on_track, turned = np.array(heights)[:, 0], np.array(heights)[:, 1:]
    # Some copies cross M5, so the scatter comes from the quartiles.
    low, middle, high = np.percentile(turned, [25, 50, 75])
    return (on_track - middle) / ((high - low) / 1.349)


def test_the_map_is_raised_along_both_true_tails():
    combined = np.sum([track_significances(seed) for seed in SEEDS], axis=0) / np.sqrt(len(SEEDS))
    assert combined.min() > 5


def test_it_is_not_raised_there_without_tails():
    assert track_significances(0, tail_strength=0.0).max() < 3


def test_the_arms_lie_on_the_true_tails():
    offsets = []
    for seed in SEEDS:
        outline = paper_run(seed)[3]
        pixels = np.stack(np.broadcast_arrays(*outline.sky.grid.centres()), axis=-1)
        for arm, track in zip(outline.arms, true_tracks(seed), strict=True):
            offsets.append(np.median(KDTree(track.T).query(pixels[arm.pixels])[0]))
    # The tails' sigma is 0.15 deg, and smoothing widens them.
    assert max(offsets) < 0.3


def test_m5_is_above_the_contour_and_in_no_arm():
    outline, m5 = paper_run()[3], simulated_field().survey.truth()["m5"]
    grid = outline.sky.grid
    x, y = grid.projection.to_plane(m5["ra"], m5["dec"])
    near = np.hypot(grid.centres()[0] - x, grid.centres()[1] - y) < 0.3
    assert np.nanmedian(outline.sky.significance[near]) > 3
    assert not outline.kept[near].any()


def test_contour_figures_have_ra_rising_leftward_and_warn_of_noise(tmp_path):
    *_, sky, outline = paper_run()
    figures = list(contour_figures(sky, outline, simulated_field().field, 1.0))
    save_figures(figures, tmp_path, PlotSettings(dpi=50), simulated=True)
    assert all(each.figure.axes[0].xaxis_inverted() for each in figures)
    assert "15.9%" in figures[0].caption
    assert "6.7%" in figures[1].caption
