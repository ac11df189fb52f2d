from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from skysieve.catalog.galaxies import read_galaxies
from skysieve.config.photoz import MixtureSettings
from skysieve.photoz.paper.model import TypeClusters
from skysieve.photoz.sample import gather_training
from skysieve.photoz.training import train_model

# The types do not depend on the networks.
NO_NETWORKS = MixtureSettings(folds=2, repeats=1, max_epochs=1)


def accuracy(model, fresh, fresh_table):
    return np.mean(model.estimate(fresh).early == (np.array(fresh_table["true_type"]) == "early"))


def test_simulated_types_are_recovered_and_concentration_helps(
    mixture, paper, galaxies, fresh, fresh_table
):
    colours_only = train_model(galaxies, NO_NETWORKS.model_copy(update={"use_sizes": False}))
    full, colours, k_means = (
        accuracy(each.model, fresh, fresh_table) for each in (mixture, colours_only, paper)
    )
    assert full > 0.94
    assert full - 0.01 > colours > k_means > 0.8


def test_confident_types_are_right_and_doubtful_ones_are_mixed(mixture, fresh, fresh_table):
    p_early = mixture.model.estimate(fresh).p_early
    early = np.array(fresh_table["true_type"]) == "early"
    assert early[p_early < 0.1].mean() < 0.02
    assert 0.2 < early[abs(p_early - 0.5) < 0.4].mean() < 0.8
    assert early[p_early > 0.9].mean() > 0.98


def test_spectra_have_no_say_in_the_types(mixture, galaxies):
    shuffled = replace(
        galaxies, redshift=galaxies.redshift[::-1], z_warning=galaxies.z_warning[::-1]
    )
    p_early = train_model(shuffled, NO_NETWORKS).held_out.estimates.p_early
    np.testing.assert_array_equal(p_early, mixture.held_out.estimates.p_early)


def test_wild_rows_do_not_capture_a_centre(galaxies):
    mags = galaxies.mags["petrosian"].copy()
    mags[:60, 0] += 14
    spoiled = replace(galaxies, mags={"petrosian": mags})
    clean, found = (TypeClusters.fit(g, "petrosian", g.bands, 10, 0) for g in (galaxies, spoiled))
    np.testing.assert_allclose(found.centres, clean.centres, atol=0.02)
    assert found.centres[0, -1] < 2.22 < found.centres[1, -1]


def test_real_petrosian_colours_split_near_the_published_cut(real_data):
    nearby = gather_training(read_galaxies([real_data / "galaxies" / "nearby-petrosian.csv"]))
    types = TypeClusters.fit(nearby, "petrosian", nearby.bands, 10, 0)
    assert types.centres[:, -1].mean() == pytest.approx(2.22, abs=0.2)
    assert 0.3 < np.nanmean(types.p_early(nearby)) < 0.6


def test_real_types_agree_with_galaxy_zoo(real_data):
    path = real_data / "galaxies" / "galaxy-zoo-1.csv"
    found = train_model(gather_training(read_galaxies([path])), NO_NETWORKS).held_out.estimates
    labels = pd.read_csv(path)
    recalls = found.early[labels.elliptical == 1].mean(), found.late[labels.spiral == 1].mean()
    assert np.mean(recalls) >= 0.82


def test_populations_that_are_a_cut_in_redshift_are_not_called_types(deep, deep_table, read_table):
    assert np.isnan(deep.held_out.estimates.p_early).all()
    assert np.isnan(deep.model.estimate(read_table(deep_table[:50])).p_early).all()
    assert deep.metrics["types"] == {"early": 0, "late": 0}
    assert "redshift" in deep.metrics["why_no_types"]


def test_one_population_is_not_split_into_types(read_table, fresh_table):
    table = fresh_table.to_pandas().query("true_type == 'early'")
    trained = train_model(read_table(table), NO_NETWORKS)
    assert trained.metrics["why_no_types"]
    assert np.isnan(trained.held_out.estimates.p_early).all()
