from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
from pydantic import ValidationError

from skysieve.config.king import (
    PAPER_EDGES_ARCMIN,
    KingFitSettings,
    LikelihoodKingSettings,
    PaperKingSettings,
)
from skysieve.config.plots import PlotSettings
from skysieve.config.simulation import SimulatedStars
from skysieve.config.tails import Cluster, FilterSettings
from skysieve.plots.style import save_figures
from skysieve.plots.tails.king import cluster_map_figures, king_figures
from skysieve.report.king import king_chapter
from skysieve.simulate.selection import point_sources
from skysieve.simulate.stars.clusters import PAL5_CLUSTER, KingCluster
from skysieve.simulate.survey import Survey
from skysieve.storage import read_json, write_json
from skysieve.tails.candidates import select_contrast
from skysieve.tails.king import fit_king, measure_king
from skysieve.tails.king_result import KingModel, KingResult
from skysieve.tails.matched_filter.training import train_matched_filter
from skysieve.tails.sample import draw_sample
from skysieve.tails.scores import Scores
from skysieve.tails.structure.measuring import map_cluster, measure_structure, measure_tides
from skysieve.tails.survey import survey_field
from tests.king_fields import FIELD_PER_DEG2, make_field, make_stars
from tests.running import run_snakemake
from tests.structure_fields import PlummerCluster, analyse, holes

PAPER_EDGES = np.array(PAPER_EDGES_ARCMIN)
DENSE = KingCluster(0.6, 23, 40_000)
DENSE_FIELD = make_field(cluster_radius_deg=0.35)


def assert_honest(radii, truth):
    """The median is right, and the intervals cover 68%, both to three standard errors."""
    measured = [each for each in radii if each.interval]
    assert len(measured) >= 0.9 * len(radii)
    values, errors = np.transpose([(each.value, each.error) for each in measured])
    assert np.median(values) == pytest.approx(
        truth, abs=3 * 1.25 * np.median(errors) / len(values) ** 0.5
    )
    covered = np.mean([each.interval[0] < truth < each.interval[1] for each in measured])
    assert covered == pytest.approx(0.683, abs=3 * np.sqrt(0.683 * 0.317 / len(measured)))


def test_the_model_gives_the_papers_central_density():
    # Zou et al. quote k = 114.9, radii of 1.60 and 14.29 arcmin, and 90.81 at the centre.
    model = KingModel(1.60, 14.29, 90.81, 0, 0)
    assert model.k == pytest.approx(114.9, rel=0.002)
    assert model.cluster(np.array([0, 14.29, 20])) == pytest.approx([90.81, 0, 0])


@pytest.mark.parametrize(
    ("edges", "covered", "tails"),
    [
        (None, None, 1),
        (None, None, 0),
        (None, holes, 1),
        (PAPER_EDGES, None, 1),
        (PAPER_EDGES, holes, 1),
    ],
    ids=["plain", "no tails", "holes", "paper's bins", "paper's bins and holes"],
)
def test_radii_are_unbiased_with_honest_errors(edges, covered, tails):
    field = make_field(covered)
    fits = [fit_king(make_stars(seed, tails=tails), field, edges) for seed in range(50)]
    assert_honest([each.core for each in fits], PAL5_CLUSTER.core_radius_arcmin)
    assert_honest([each.tidal for each in fits], PAL5_CLUSTER.tidal_radius_arcmin)
    background, error = (
        np.array([each.derived[f"background_arcmin2{end}"] for each in fits])
        for end in ("", "_error")
    )
    assert np.mean(abs(background - FIELD_PER_DEG2 / 3600) < error) > 0.5
    assert np.median(error / background) < 0.1
    assert sum("crowding" in " ".join(each.notes) for each in fits) <= 2


def test_radii_are_unbiased_on_the_simulated_survey():
    fits = []
    for seed in range(12):
        survey = Survey(SimulatedStars(simulate="pal5", ra=(228, 229.99), dec=(-1, 0.99)), seed)
        stars = point_sources(survey.tables()[0])[0]
        field = survey_field(lambda stars=stars: [stars], Cluster(**vars(survey.projection)))
        sample = draw_sample([stars], field, seed)
        model = train_matched_filter(select_contrast(sample, field), "r", FilterSettings(), seed)
        scores = model.score(sample.near)
        fits.append(measure_king(sample.near, scores, field, LikelihoodKingSettings()).result)
    assert_honest([each.core for each in fits], PAL5_CLUSTER.core_radius_arcmin)
    assert_honest([each.tidal for each in fits], PAL5_CLUSTER.tidal_radius_arcmin)


def test_a_rich_cluster_gives_every_derived_value():
    cluster = replace(PAL5_CLUSTER, stars=50_000)
    derived = fit_king(make_stars(0, cluster), make_field()).derived
    radius = np.linspace(0, 11, 2000)
    per_unit = np.trapezoid(
        2 * np.pi * radius * KingModel(3.4, 11, 1, 0, 0).cluster(radius), radius
    )
    for key, truth in (("concentration", 11 / 3.4), ("central_density_arcmin2", 50_000 / per_unit)):
        assert derived[f"{key}_error"] < 0.02 * truth
        assert derived[key] == pytest.approx(truth, abs=3 * derived[f"{key}_error"])


def test_without_their_term_the_tails_inflate_the_tidal_radius():
    stars, field = make_stars(0, replace(PAL5_CLUSTER, stars=2000), tails=2), make_field()
    plain = fit_king(stars, field, settings=KingFitSettings(allow_for_tails=False))
    assert plain.curve.tails == 0
    assert plain.tidal.value > 1.1 * fit_king(stars, field).tidal.value


def test_a_wrong_centre_is_corrected():
    king = fit_king(make_stars(0, centre_arcmin=(3, -2)), make_field())
    assert 60 * (king.derived["centre_ra"] - 229.022) == pytest.approx(3, abs=0.35)
    assert 60 * (king.derived["centre_dec"] + 0.112) == pytest.approx(-2, abs=0.35)
    assert king.core.value == pytest.approx(3.4, abs=3 * king.core.error)
    assert "own centre" in king.notes[0]


def test_a_masked_neighbour_is_left_out():
    neighbour = make_stars(1, KingCluster(0.5, 5, 3000), tails=0, centre_arcmin=(25, 0))
    field = make_field()
    neighbour = neighbour[field.projection.to_plane(neighbour.ra, neighbour.dec)[0] > 1 / 3]
    x, _ = np.broadcast_arrays(*field.grid.centres())
    stars, field = make_stars(0), replace(field, masked=x > 0.3)
    both = fit_king(type(stars).concatenate([stars, neighbour]), field)
    assert both.tidal == fit_king(stars, field).tidal


@pytest.mark.parametrize(
    ("covered", "found"),
    [
        (lambda x, y: np.hypot(x, y) > 6, None),
        (None, lambda radius, mag: mag < 22.5 - 25 / (radius + 0.1) ** 1.5),
        (None, lambda radius, mag: 1 - np.exp(-((radius / 4) ** 3))),
    ],
    ids=["hole", "heavy crowding", "loss at every magnitude"],
)
def test_a_hidden_core_is_never_a_number(covered, found):
    for seed in range(3):
        king = fit_king(make_stars(seed, DENSE, 0, found=found), make_field(covered, 0.35))
        assert king.core.value is None
        assert (king.core.upper_limit or np.inf) > DENSE.core_radius_arcmin
        assert "core is not seen" in king.core.reason
        assert king.derived.get("concentration") is None
        assert king.derived.get("central_density_arcmin2") is None
        assert king.tidal.value == pytest.approx(DENSE.tidal_radius_arcmin, rel=0.1)


def test_a_crowded_core_is_measured_from_the_bright_stars_that_remain():
    stars = make_stars(0, DENSE, 0, found=lambda radius, mag: mag < 22.5 - 2 / (radius + 0.5))
    king = fit_king(stars, DENSE_FIELD)
    assert "only bright ones are fitted" in king.notes[0]
    assert king.core.value == pytest.approx(DENSE.core_radius_arcmin, abs=2 * king.core.error)
    assert king.core.error < 0.1
    blind = fit_king(stars, DENSE_FIELD, settings=KingFitSettings(inner_radius_arcmin=0))
    assert blind.curve.core_radius > 2 * DENSE.core_radius_arcmin


def test_mass_segregation_is_not_crowding():
    heavy = make_stars(0, KingCluster(1, 20, 500), tails=0)
    heavy = heavy[make_field().projection.distance_deg(heavy.ra, heavy.dec) < 0.2]
    light = make_stars(1, KingCluster(4, 20, 1500), tails=0)
    stars = type(light).concatenate([replace(heavy, cut_mag=heavy.cut_mag - 4), light])
    king = fit_king(stars, make_field(cluster_radius_deg=0.3))
    assert "crowding" not in " ".join(king.notes)
    assert 1 < king.core.value < 4


def test_an_envelope_that_runs_to_the_catalogues_edge_makes_a_limit():
    field = make_field(lambda x, y: np.hypot(x, y) < 15)
    for seed in range(3):
        stars = make_stars(seed, PlummerCluster(2.3, 5000), tails=0)
        tidal = fit_king(stars, field).tidal
        assert tidal.value is None
        assert 5 < tidal.lower_limit <= 15


def test_a_cone_with_clean_sky_beyond_the_cluster_gives_its_edge():
    field = make_field(lambda x, y: np.hypot(x, y) < 15)
    for seed in range(3):
        stars = make_stars(seed, tails=0)[:800]  # The cluster's own: motions leave no field.
        tidal = analyse(stars, field, np.ones(len(stars))).result.tidal
        assert tidal.value == pytest.approx(11, abs=3 * tidal.error)


def test_sure_members_beyond_the_edge_make_it_a_limit():
    stars, field = make_stars(0, tails=0), make_field()
    radius = 60 * field.projection.distance_deg(stars.ra, stars.dec)
    assert analyse(stars, field, 1.0 * (radius < 8)).result.tidal.value == pytest.approx(
        11, rel=0.2
    )
    outlying = np.isin(np.arange(len(stars)), np.flatnonzero((radius > 15) & (radius < 16))[:30])
    tidal = analyse(stars, field, 1.0 * ((radius < 8) | outlying)).result.tidal
    assert tidal.value is None
    assert 15 < 1.1 * tidal.lower_limit < 16  # The least radius that those members allow.


def test_a_dense_core_that_is_all_there_is_measured():
    king = fit_king(make_stars(0, DENSE, 0), DENSE_FIELD)
    assert king.core.value == pytest.approx(DENSE.core_radius_arcmin, rel=0.04)


def test_an_edge_beyond_the_catalogue_is_a_limit():
    field = make_field(lambda x, y: np.hypot(x, y) < 9, 0.1)
    for seed in range(5):
        tidal = fit_king(make_stars(seed), field).tidal
        assert tidal.value is None
        assert tidal.lower_limit < PAL5_CLUSTER.tidal_radius_arcmin
        assert tidal.describe().startswith("not constrained (above")


def test_the_papers_bins_and_members():
    stars = make_stars(0)
    probability = np.where(stars.cut_mag < 21.5, 0.6, 0.4)
    scores = Scores(probability, 0 * probability, probability > 1)
    settings = KingFitSettings(faint_limit_mag=21.8)
    profile = measure_king(
        stars, scores, make_field(), PaperKingSettings(), settings
    ).result.profile
    widths = np.round(profile["outer_arcmin"] - profile["inner_arcmin"], 6)
    assert list(widths) == [0.3] * 16 + [1.2] + [1] * 7 + [5] * 7
    radius = 60 * make_field().projection.distance_deg(stars.ra, stars.dec)
    assert profile["stars"].sum() == np.sum((radius > 2) & (radius < 50) & (probability > 0.5))


def test_annulus_areas_count_only_covered_sky():
    profile = fit_king(make_stars(0), make_field(lambda x, y: y > 0), PAPER_EDGES).profile
    half = np.pi / 2 * (profile["outer_arcmin"] ** 2 - profile["inner_arcmin"] ** 2)
    # Pixels are as wide as the thinnest annuli, so these are compared four at a time.
    areas, half = (
        np.add.reduceat(a, range(0, len(half), 4)) for a in (profile["area_arcmin2"], half)
    )
    assert areas == pytest.approx(half, rel=0.03)


def test_bins_that_miss_a_compact_cluster_are_derived():
    stars = make_stars(0, KingCluster(0.3, 4, 2000), tails=0)
    king = fit_king(stars, make_field(cluster_radius_deg=0.06), PAPER_EDGES)
    assert "derived from the data" in king.notes[0]
    assert king.core.value == pytest.approx(0.3, rel=0.15)


def test_edges_must_rise():
    with pytest.raises(ValidationError, match="greater than the one before"):
        PaperKingSettings(edges_arcmin=[1, 2, 3, 4, 4, 5, 6, 7, 8])


@pytest.mark.parametrize("stars", [940, 0, None], ids=["cluster", "no cluster", "no stars"])
def test_any_result_is_saved_drawn_and_reported(tmp_path, stars):
    drawn = make_stars(0, replace(PAL5_CLUSTER, stars=stars or 0), tails=0)
    analysis = analyse(drawn[:0] if stars is None else drawn, make_field())
    king, structure = analysis.result, measure_structure(analysis)
    structure |= measure_tides(Cluster(ra=0, dec=0), None, make_field(), np.zeros(0))
    write_json(tmp_path / "summary.json", {"structure": structure})
    sky = map_cluster(analysis)
    king.save(tmp_path / "king.json")
    saved, loaded = read_json(tmp_path / "king.json"), KingResult.load(tmp_path / "king.json")
    for key in ("core_radius_arcmin", "tidal_radius_arcmin", "concentration"):
        assert (saved[key] is not None) == (saved[f"{key}_error"] is not None) == bool(stars)
    chapter = king_chapter(tmp_path)
    figures = chain(
        king_figures(loaded), cluster_map_figures(loaded, structure, sky.grid, sky.values)
    )
    save_figures(figures, chapter.figure_folders[0], PlotSettings(dpi=72), True)
    assert king.tidal.describe() in chapter.findings[0]
    assert ("No King profile was fitted" in " ".join(chapter.notes)) == (not stars)


def run_on_real_file(folder, catalog, cluster, method):
    tails = {"catalog": str(catalog), "cluster": cluster, "methods": [method]}
    target = f"results/real/tails/{method}/king.json"
    run_snakemake(folder, {"name": "real", "tails": tails}, target)
    return read_json(folder / target)


def test_real_pal5_has_the_papers_radii_by_the_papers_method(real_data, tmp_path):
    catalog, centre = real_data / "stars" / "pal5-core-ugriz.csv", {"ra": 229.022, "dec": -0.112}
    king = run_on_real_file(tmp_path, catalog, centre, "paper")
    for key, published in (("core_radius_arcmin", 1.60), ("tidal_radius_arcmin", 14.29)):
        assert king[key] == pytest.approx(published, abs=3 * king[f"{key}_error"])
        assert king[f"{key}_error"] < 0.4 * king[key]


def test_real_m13_has_no_measurable_core(real_data, tmp_path):
    catalog, centre = real_data / "stars" / "m13-ugriz.csv", {"ra": 250.422, "dec": 36.460}
    king = run_on_real_file(tmp_path, catalog, centre, "matched-filter")
    assert king["core_radius_arcmin"] is None
    assert king["concentration"] is None
    # Harris (2010) gives a core of 0.62 arcmin and a log concentration of 1.53.
    assert king["tidal_radius_arcmin"] == pytest.approx(0.62 * 10**1.53, rel=0.2)
