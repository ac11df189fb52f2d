"""The whole method against the simulated survey's truth."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from skysieve.config.plots import PlotSettings
from skysieve.plots.paper_maps import contour_plates
from skysieve.plots.style import save_plates
from tests.paper_fields import paper_run, simulated_field

SEEDS = (0, 1, 2)


def true_tracks(seed, least_deg=0.0, most_deg=np.inf):
    """Return the plane x and y of the north-east and the south-west tail."""
    made, tracks = simulated_field(seed), []
    for tail in made.survey.truth()["tails"]:
        part = (tail["distance_deg"] >= least_deg) & (tail["distance_deg"] <= most_deg)
        tracks.append(np.array(made.field.projection.to_plane(tail["ra"][part], tail["dec"][part])))
    return tracks


def heights_along(sky, tracks):
    return [np.nanmean(sky.grid.lookup(sky.significance, *track, np.nan)) for track in tracks]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_map_is_raised_along_both_true_tails(seed):
    assert min(heights_along(paper_run(seed)[3].sky, true_tracks(seed, 0.5, 3.5))) > 1


def test_it_is_not_raised_there_without_tails():
    sky = paper_run(0, tail_strength=0.0)[3].sky
    assert max(heights_along(sky, true_tracks(0, 0.5, 3.5))) < 1


def test_the_arms_lie_on_the_true_tails():
    offsets, lengths = [], []
    for seed in SEEDS:
        outline = paper_run(seed)[3]
        pixels = np.stack(np.broadcast_arrays(*outline.sky.grid.centres()), axis=-1)
        for arm, track in zip(outline.arms, true_tracks(seed), strict=True):
            offsets.append(np.median(KDTree(track.T).query(pixels[arm.pixels])[0]))
            lengths.append(arm.length_deg)
    # The tails' sigma is 0.15 deg, and smoothing widens them.
    assert max(offsets) < 0.3
    assert np.mean(lengths) > 2


def test_m5_is_above_the_contour_and_in_no_arm():
    outline, m5 = paper_run()[3], simulated_field().survey.truth()["m5"]
    grid = outline.sky.grid
    x, y = grid.projection.to_plane(m5["ra"], m5["dec"])
    near = np.hypot(grid.centres()[0] - x, grid.centres()[1] - y) < 0.3
    assert np.nanmedian(outline.sky.significance[near]) > 3
    assert not outline.kept[near].any()


def test_contour_figures_have_ra_rising_leftward_and_warn_of_noise(tmp_path):
    *_, sky, outline = paper_run()
    plates = list(contour_plates(sky, outline, simulated_field().field, 1.0))
    save_plates(plates, tmp_path, PlotSettings(dpi=50), simulated=True)
    assert all(plate.figure.axes[0].xaxis_inverted() for plate in plates)
    assert "15.9%" in plates[0].caption
    assert "6.7%" in plates[1].caption
