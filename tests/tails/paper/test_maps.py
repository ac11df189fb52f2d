"""Maps and contours of made-up pixel sums, whose answers are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from skysieve.config.zou2009 import ContourSettings, LuminositySettings, MapSettings
from skysieve.errors import InputError
from skysieve.sky.grid import Grid
from skysieve.tails.paper.contours import outline_tails
from skysieve.tails.paper.luminosity import (
    group_members,
    luminosity_functions,
    magnitude_differences,
)
from skysieve.tails.paper.maps import median_filter, smooth_map
from skysieve.tails.paper.measurements import (
    cleaned_density_deg2,
    clumps,
    radial_profiles,
    summarise,
)
from skysieve.tails.paper.outline import Outline
from skysieve.tails.scores import Sums
from tests.king_fields import make_field

GRID = Grid(229.0, 0.0, 0.05, 120, 120, 240, 240)
X, Y = np.broadcast_arrays(*GRID.centres())
STARS, MEAN = 20, 0.1
HIGH = ContourSettings(level_sigma=5)


def smoothed(excess=0.0, covered=True, masked=False, grid=GRID, scatter=0.02, **settings):
    """Each covered pixel has STARS stars, and their mean probability is MEAN plus `excess`."""
    coverage = np.ones(grid.shape) * covered
    field = replace(make_field(), grid=grid, coverage=coverage, masked=coverage * masked > 0)
    mean = MEAN + excess + np.random.default_rng(0).normal(0, scatter, grid.shape)
    powers = STARS * coverage * np.stack([mean**0, mean, mean**2 + 0.01, mean**3])
    return smooth_map(Sums(grid, powers), field, MapSettings(**settings)), field


def bar(start, end, height=0.1):
    """A ridge from south-west (negative) to north-east."""
    along, across = (X + Y) / 2**0.5, (X - Y) / 2**0.5
    return height * ((along > start) & (along < end)) * np.exp(-0.5 * (across / 0.15) ** 2)


def blob(x, y, height):
    return height * np.exp(-0.5 * ((X - x) ** 2 + (Y - y) ** 2) / 0.15**2)


def test_the_median_filter_ignores_holes_and_edges():
    image = np.random.default_rng(2).random((12, 9))
    image[3:5, 2:4] = image[0, 0] = np.nan
    expected = ndimage.generic_filter(image, np.nanmedian, 3, mode="constant", cval=np.nan)
    np.testing.assert_allclose(median_filter(image, 3), expected + 0 * image)


@pytest.mark.parametrize(("bin_arcmin", "upsampling"), [(6, 2), (21, 3), (3, 1)])
def test_a_flat_field_stays_flat_up_to_its_holes(bin_arcmin, upsampling):
    covered = (np.hypot(X - 2, Y) > 0.8) & (X + Y < 7)
    sky, _ = smoothed(covered=covered, scatter=0, bin_arcmin=bin_arcmin, upsampling=upsampling)
    known = np.isfinite(sky.probability)
    np.testing.assert_array_equal(known, GRID.lookup(covered, *sky.grid.centres()))
    np.testing.assert_allclose(sky.surface_density_deg2[known], MEAN * STARS / 0.05**2, rtol=1e-6)


@pytest.mark.parametrize("bin_arcmin", [6, 21])
def test_a_blob_stays_where_it_is(bin_arcmin):
    sky, _ = smoothed(blob(2.3, -1.4, 0.3), scatter=0, bin_arcmin=bin_arcmin, median_bins=1)
    excess = np.nan_to_num(sky.probability - MEAN)
    centre = [np.sum(axis * excess) / excess.sum() for axis in sky.grid.centres()]
    np.testing.assert_allclose(centre, (2.3, -1.4), atol=0.01)


def test_the_background_is_the_gaussian_of_the_field_whatever_the_tails():
    sky, _ = smoothed(bar(-3, 4))
    away = sky.significance[np.abs(X - Y) > 1]
    assert away.mean() == pytest.approx(0, abs=0.1)
    assert away.std() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("ra", "dec"), [(229, 0), (0.1, 0), (10, 89)])
def test_arms_have_their_true_lengths_anywhere_on_the_sky(ra, dec):
    sky, field = smoothed(bar(-2.5, 4), grid=replace(GRID, ra=ra, dec=dec))
    outline = outline_tails(sky, field, HIGH)
    assert [arm.name for arm in outline.arms] == ["north-east", "south-west"]
    # Smoothing carries a strong ridge's contour up to two kernel widths past its end.
    assert [arm.length_deg for arm in outline.arms] == pytest.approx([4.1, 2.6], abs=0.15)
    assert outline.control_lengths_deg == (0, 0)
    assert summarise(sky, outline)["field_surface_density_deg2"] == pytest.approx(800, rel=0.01)


def test_a_hole_is_crossed_but_a_gap_of_the_same_size_is_not():
    broken = bar(0, 1.5) + bar(2.8, 4)
    hole = np.abs((X + Y) / 2**0.5 - 2.15) < 0.65
    (across_gap,) = outline_tails(*smoothed(broken), HIGH).arms
    (across_hole,) = outline_tails(*smoothed(broken, covered=~hole), HIGH).arms
    assert across_gap.length_deg == pytest.approx(1.6, abs=0.15)
    assert across_hole.length_deg == pytest.approx(4.1, abs=0.15)


def test_another_cluster_and_stray_patches_are_erased():
    masked = np.hypot(X - 1.8, Y - 1.8) < 0.35
    sky, field = smoothed(bar(-2, 2) + blob(1.8, 1.8, 0.3) + blob(-2, 2, 0.3), masked=masked)
    cleaned = cleaned_density_deg2(outline_tails(sky, field, HIGH))
    at_tail, *at_others = GRID.lookup(cleaned, np.array([1, 1.8, -2]), np.array([1, 1.8, 2]))
    assert at_tail > 1.3 * 800
    assert at_others == [0, 0]


def test_a_clump_is_the_highest_peak_and_shows_in_the_profile():
    outline = outline_tails(*smoothed(bar(-3, 3) + blob(-1.5, -1.5, 0.2)), HIGH)
    peaks, profile = clumps(outline), radial_profiles(outline, 0.05)
    highest = peaks[np.argmax(peaks["height_sigma"])]
    assert (highest["ra"], highest["dec"]) == pytest.approx((227.5, -1.5), abs=0.08)
    densest = profile[np.argmax(profile["surface_density"])]
    assert (densest["tail"], highest["tail"]) == ("south-west", "south-west")
    assert densest["radius"] == pytest.approx(2.12, abs=0.15)


def test_a_given_region_sets_the_background():
    sky, field = smoothed(0.05 * (X > 2))
    west = ContourSettings(region={"ra": (224, 230.5), "dec": (-4, 4)})
    assert outline_tails(sky, field, west).sky.background.mean == pytest.approx(MEAN, abs=3e-4)
    assert sky.background.mean > MEAN + 1e-3
    with pytest.raises(InputError, match="does not hold the cluster"):
        outline_tails(sky, field, ContourSettings(region={"ra": (231, 233), "dec": (-4, 4)}))


def test_a_tiny_field_has_a_map_and_no_arms():
    sky, field = smoothed(grid=Grid(229.0, 0.0, 0.05, 6, 4, 12, 8))
    assert not sky.background.from_map
    assert np.isfinite(sky.significance).all()
    assert outline_tails(sky, field, ContourSettings()).arms == ()


def test_maps_and_outlines_survive_storage(tmp_path):
    sky, field = smoothed(bar(-2, 3))
    outline = outline_tails(sky, field, HIGH)
    sky.save(tmp_path / "map")
    outline.save(tmp_path / "outline")
    stored = Outline.load(tmp_path / "outline")
    assert stored.describe() == outline.describe()
    np.testing.assert_array_equal(cleaned_density_deg2(stored), cleaned_density_deg2(outline))


def test_luminosity_functions_and_the_magnitude_difference_recover_what_was_put_in():
    sky, field = smoothed(bar(-3, 3))
    outline, rng = outline_tails(sky, field, HIGH), np.random.default_rng(3)
    along = np.r_[np.zeros(8000), rng.uniform(0.6, 2.9, 4000), rng.uniform(-2.9, -0.6, 2000)]
    mags = rng.uniform(18, 21, len(along)) + 0.3 * (along < 0)
    groups = group_members(np.stack([along / 2**0.5] * 2 + [mags]), outline, field, 10)

    functions = luminosity_functions(groups, LuminositySettings())
    for region, stars in {"cluster": 8000, "north-east": 4000, "south-west": 2000}.items():
        rows = functions[functions["region"] == region]
        assert rows["stars"].sum() == stars
        assert rows["scale"][0] == pytest.approx(8000 / stars, rel=0.1)
    differences = magnitude_differences(groups, outline)
    assert len(differences) == 3
    assert (np.abs(differences["difference"] + 0.3) < 3 * differences["difference_error"]).all()
