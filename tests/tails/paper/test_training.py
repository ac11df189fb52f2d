from dataclasses import replace

import numpy as np
import pytest

from skysieve.catalog.stars import Stars
from skysieve.config.zou2009 import DiagramSettings, SelectionSettings, TrainingSettings, TurnoffBox
from skysieve.errors import InputError
from skysieve.tails.paper.diagrams import enclosed
from skysieve.tails.paper.model import FilledMagnitudes, load, magnitudes
from skysieve.tails.paper.search import try_architecture
from skysieve.tails.paper.selection import in_box, select_training_set
from skysieve.tails.paper.training import faint_limit_mag, output_ratios, train_zou
from skysieve.tails.sample import Sample
from tests.paper_fields import paper_run, simulated_field

QUICK = TrainingSettings(networks=2, stopping={"max_epochs": 25})
EMPTY_CORNER = DiagramSettings(
    colour=("g", "r"), magnitude="g", polygons=[[(5, 1), (6, 1), (6, 2)]]
)


def select(sample=None, **settings):
    made = simulated_field()
    return select_training_set(sample or made.sample, made.field, SelectionSettings(**settings))


def changed_sample(change):
    sample = simulated_field().sample
    return Sample(change(sample.near), change(sample.field))


def separation(probability):
    """The mean probability of tail stars, which no network trained on, over the field's."""
    kinds = simulated_field().components
    in_tail = np.char.find(kinds.astype(str), "tail") >= 0
    assert in_tail.sum() > 500
    return probability[in_tail].mean() / probability[~in_tail].mean()


def test_enclosures_keep_the_cluster_and_drop_most_of_the_field():
    made = simulated_field()
    inside = enclosed(made.stars, select().diagrams)
    assert inside[made.components == "cluster"].mean() > 0.85
    assert inside[made.components == "disc"].mean() < 0.2


def test_the_papers_box_holds_equal_numbers_of_cluster_and_field_stars():
    chosen = select()
    assert (chosen.box.magnitude, chosen.box.colour) == ((19.5, 21), (0.05, 0.18))
    cluster, field = (
        in_box(s, chosen.box, chosen.diagrams) for s in (chosen.cluster, chosen.field)
    )
    assert cluster.sum() == field.sum() > 100
    assert (
        simulated_field().field.projection.distance_deg(chosen.field.ra, chosen.field.dec).min() > 1
    )


def test_a_field_that_runs_out_is_weighted_to_balance_the_box():
    sample = simulated_field().sample
    chosen = select(replace(sample, field=sample.field[:800]))
    cluster, field = (
        in_box(s, chosen.box, chosen.diagrams) for s in (chosen.cluster, chosen.field)
    )
    assert chosen.field_weight > 2
    assert field.sum() * chosen.field_weight == pytest.approx(cluster.sum())


def test_given_polygons_are_used_as_they_are():
    square = [(0.2, 20.0), (0.4, 20.0), (0.4, 21.5), (0.2, 21.5)]
    chosen = select(diagrams=[DiagramSettings(colour=("g", "r"), magnitude="g", polygons=[square])])
    g, r = chosen.candidates.mag("g"), chosen.candidates.mag("r")
    assert len(chosen.cluster) == np.sum((g - r > 0.2) & (g - r < 0.4) & (g > 20) & (g < 21.5))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"diagrams": [{"colour": ["g", "y"], "magnitude": "g"}]}, "names y"),
        ({"turnoff_box": TurnoffBox(magnitude=(5, 6))}, "holds 0 cluster stars"),
        (
            {"diagrams": [EMPTY_CORNER]},
            "inside the colour-magnitude enclosures",
        ),
    ],
)
def test_settings_that_do_not_fit_the_data_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        select(**settings)


def test_a_shallower_catalogue_gets_its_own_box_and_limit():
    chosen = select(changed_sample(lambda s: replace(s, mags=s.mags - 4, cut_mag=s.cut_mag - 4)))
    assert faint_limit_mag(chosen) == pytest.approx(17)
    assert 15 < chosen.box.magnitude[0] < chosen.box.magnitude[1] < 17.5


def test_only_stars_above_the_limit_are_mapped_and_all_are_scored():
    model, scores, *_ = paper_run()
    faint = simulated_field().stars.cut_mag >= 21
    assert [net.architecture.sizes for net in model.ensemble.networks] == [(5, 10, 10, 1)] * 10
    np.testing.assert_array_equal(scores.mapped, ~faint)
    np.testing.assert_array_equal(scores.weight, np.where(faint, 0, scores.probability))
    assert scores.probability[faint].max() > 0.5
    assert separation(scores.probability) > 3


def probability_from(bands):
    def reduced(stars):
        return replace(stars, bands=tuple(bands), mags=magnitudes(stars, tuple(bands)))

    made = simulated_field()
    model = train_zou(changed_sample(reduced), made.field, QUICK)
    return model.score(reduced(made.stars)).probability


@pytest.mark.parametrize(("bands", "least"), [("gr", 2), ("iz", 1.1)])
def test_two_bands_separate_the_tails_from_the_field(bands, least):
    assert separation(probability_from(bands)) > least


def test_one_band_gives_the_share_of_candidates_at_each_magnitude():
    chosen = select(diagrams=[])
    mags, probability = simulated_field().stars.cut_mag, probability_from("r")
    edges = [14, 18, 19.5, 20.5, 22]
    cluster, field = (np.histogram(s.cut_mag, edges)[0] for s in (chosen.cluster, chosen.field))
    means = np.histogram(mags, edges, weights=probability)[0] / np.histogram(mags, edges)[0]
    # Half of the field stars train, and their counts in these bins are good to about 10%.
    np.testing.assert_allclose(means, cluster / (cluster + field / 2), atol=0.05)


def test_missing_magnitudes_lose_no_star_and_an_empty_band_is_dropped():
    def holed(stars):
        mags = stars.mags.copy()
        mags[np.random.default_rng(0).random(mags.shape) < (0.4, 0.03, 0, 0.03, 1)] = np.nan
        return replace(stars, mags=mags)

    made = simulated_field()
    model = train_zou(changed_sample(holed), made.field, QUICK)
    probability = model.score(holed(made.stars)).probability
    assert model.inputs.bands == tuple("ugri")
    assert np.isfinite(probability).all()
    assert separation(probability) > 2.5


def test_a_missing_magnitude_is_recovered_where_the_others_fix_it():
    g, r = np.random.default_rng(1).normal(20, 1, (2, 200))
    mags = np.column_stack([2 * g - r + 0.5, g, r])
    inputs = FilledMagnitudes.of(Stars(tuple("ugr"), g, g, mags, r, r), tuple("ugr"))
    holed = np.where(np.arange(200)[:, None] % 4 == np.arange(3), np.nan, mags)
    np.testing.assert_allclose(inputs(Stars(tuple("ugr"), g, g, holed, r, r)), mags)


def test_threads_and_storage_do_not_change_the_scores(tmp_path):
    made = simulated_field()
    one, two = (train_zou(made.sample, made.field, QUICK, threads=n) for n in (1, 2))
    two.save(tmp_path / "model.npz")
    expected = one.score(made.stars[:5000])
    found = load(tmp_path / "model.npz").score(made.stars[:5000])
    np.testing.assert_array_equal(found.probability, expected.probability)
    np.testing.assert_array_equal(found.mapped, expected.mapped)


def test_the_output_ratio_is_the_field_mean_over_the_cluster_mean():
    chosen = select()
    ratios = output_ratios(chosen, np.repeat([0.8, 0.2], [len(chosen.cluster), len(chosen.field)]))
    assert len(ratios) > 5
    np.testing.assert_allclose([each.ratio for each in ratios], 0.25)


def test_the_search_prefers_the_papers_network_to_one_neuron_on_unseen_stars():
    def unseen_errors(*layers):
        trials = try_architecture(select(), TrainingSettings(hidden_layers=layers, networks=5))
        return np.array([trial.unseen for trial in trials])

    gains = unseen_errors(1) - unseen_errors(10, 10)
    assert gains.mean() > 3 * gains.std(ddof=1) / np.sqrt(len(gains))
