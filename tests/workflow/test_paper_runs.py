"""The paper's method through the workflow: on the real fields, and its two studies."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import yaml
from astropy.table import Table

from skysieve.report.zou2009 import method_chapter
from skysieve.sky.images import read_sky_image
from skysieve.storage import read_json
from skysieve.tails.field import Field
from tests.running import ROOT, run_snakemake

CLUSTER_FIELDS = ("pal5-core-ugriz", "pal5-core-ugr", "m13-ugriz")
WIDE_FIELD = "pal5-wide-turnoff"
FIGURES = ("paper/figures/training/captions.json", "figures/survey/captions.json")


@pytest.fixture(scope="module")
def results(real_data, tmp_path_factory):
    """Run a field's minimal config once, and return its `tails` folder."""

    @cache
    def run(name):
        config = yaml.safe_load((ROOT / "tests" / "configs" / f"{name}.yaml").read_text())
        config["tails"] |= {"catalog": str(real_data / config["tails"]["catalog"])}
        config["tails"] |= {"methods": ["paper"]}
        config["plots"] = {"dpi": 50}
        folder = tmp_path_factory.mktemp(name)
        run_snakemake(folder, config, *(f"results/{name}/tails/{each}" for each in FIGURES))
        return folder / "results" / name / "tails"

    return run


def scored_stars(tails):
    """Return every star, with its distance from the cluster, and the field."""
    stars, field = (
        pd.read_parquet(tails / "paper" / "stars.parquet"),
        Field.load(tails / "field.npz"),
    )
    return stars.assign(radius=field.projection.distance_deg(stars.ra, stars.dec)), field


@pytest.mark.parametrize("name", CLUSTER_FIELDS)
def test_probable_members_follow_the_clusters_sequence(results, name):
    stars, field = scored_stars(results(name))
    stars = stars.assign(colour=stars.mag_g - stars.mag_r, step=stars.mag_r // 0.5)
    # The sequence is the median colour of the inner stars, with no use of the networks.
    is_inner = stars.radius < 0.6 * field.candidate_radius_deg
    inner = stars[is_inner].groupby("step").colour
    offsets = (stars.colour - stars.step.map(inner.median()[inner.size() > 30])).abs()
    width, offsets = offsets[is_inner].median(), offsets[stars.radius > field.candidate_radius_deg]
    probable = stars.probability[offsets.index] > 0.5
    assert offsets[probable].count() > 50
    assert offsets[probable].median() < 1.5 * width
    assert offsets[probable].median() < offsets[~probable].median() / 2


@pytest.mark.parametrize("name", CLUSTER_FIELDS)
def test_probable_members_thin_out_with_radius_over_the_covered_sky(results, name):
    stars, field = scored_stars(results(name))
    edges = field.candidate_radius_deg * np.array([0.3, 0.6, 1, 2])
    probable = stars.probability > 0.5
    members, others = (
        np.histogram(stars.radius[rows], edges)[0] / field.annulus_areas_deg2(edges)
        for rows in (probable, ~probable)
    )
    assert (members[:-1] > 1.5 * members[1:]).all()
    assert members[0] / members[-1] > 2 * others[0] / others[-1]


def test_the_wide_fields_surface_density_is_raised_along_the_published_track(results, real_data):
    grid, density = read_sky_image(results(WIDE_FIELD) / "paper" / "surface_density.fits")
    track = Table.read(real_data / "reference" / "pal5-track.ecsv")
    x, y = grid.projection.to_plane(track["ra"].value, track["dec"].value)
    radii = np.hypot(x, y)
    for side in ((x > 0) & (radii > 0.5) & (radii < 5.4), (x < 0) & (radii > 0.5) & (radii < 3.7)):
        on_track = np.nanmean(grid.lookup(density, x[side], y[side], np.nan))
        shifts = np.r_[-3:-0.7:0.25, 0.75:3.1:0.25]
        beside = [np.nanmean(grid.lookup(density, x[side] + s, y[side], np.nan)) for s in shifts]
        assert on_track > max(beside)
        assert on_track > np.mean(beside) + 3 * np.std(beside)


@pytest.mark.parametrize("name", [*CLUSTER_FIELDS, WIDE_FIELD])
def test_the_chapter_has_its_figures_and_claims_no_detection(results, name):
    chapter = method_chapter(results(name) / "paper")
    assert ("not detections" if name == WIDE_FIELD else "too small") in chapter.findings[0]
    for kind in ("png", "pdf"):
        files = (file for each in chapter.figure_folders for file in each.glob(f"*.{kind}"))
        assert sorted(int(file.name[3:5]) for file in files) == [5, 7, 8, 9, 10, 12]
        survey = (results(name) / "figures" / "survey").glob(f"*.{kind}")
        assert sorted(file.stem for file in survey) == ["radial-counts", "stars"]


def test_the_studies_and_survey_figures_run_on_a_small_simulation(tmp_path):
    paper = {
        "training": {"networks": 2, "stopping": {"max_epochs": 25}},
        "search": {"widths": [4], "repeats": 2},
        "robustness": {"radius_factors": [9], "field_sides": ["east"], "smoothing_factors": [2]},
    }
    tails = {
        "catalog": {"simulate": "pal5", "ra": [226, 232], "dec": [-2.5, 1.5]},
        "cluster": {"ra": 229.022, "dec": -0.112},
        "methods": ["paper"],
        "paper": paper,
    }
    config = {"name": "small", "tails": tails, "plots": {"dpi": 50}}
    run_snakemake(
        tmp_path, config, "architecture_search", "robustness", f"results/small/tails/{FIGURES[1]}"
    )
    folder = tmp_path / "results" / "small" / "tails"

    search = Table.read(folder / "paper" / "architectures.ecsv")
    assert list(search.iterrows("first_layer", "second_layer")) == [(4, 0), (4, 4)]
    assert (search["unseen_mse"] < 0.15).all()  # Always answering the mean would give 0.2 or more.
    *made, refused = Table.read(folder / "paper" / "robustness.ecsv")
    assert len(made) == 5
    assert all(0.6 < row["correlation"] < 0.9999 for row in made[1:])
    assert "overlap the field stars" in refused["note"]
    captions = read_json(folder / "figures" / "survey" / "captions.json")
    assert [each["name"] for each in captions] == [
        "stars",
        "dust",
        "concentration",
        "radial-counts",
    ]
