from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from skysieve.catalog.galaxies import Galaxies, read_galaxies
from skysieve.config.catalog import PhotometrySettings
from skysieve.config.photoz import MixtureSettings, PaperNetworkSettings
from skysieve.errors import InputError
from skysieve.photoz import sample
from skysieve.photoz.metrics import all_metrics, point_metrics
from skysieve.photoz.paper.regression import SET_SIZES
from skysieve.photoz.sample import shuffled_places
from skysieve.photoz.training import train_model

QUICK = MixtureSettings(folds=3, repeats=2, max_epochs=15)
BOTH = pytest.mark.parametrize(
    "settings", [QUICK, PaperNetworkSettings()], ids=["mixture", "paper"]
)


def test_the_reported_accuracy_holds_on_new_galaxies(trained, fresh):
    estimates = trained.model.estimate(fresh)
    found = all_metrics(estimates.z_phot, estimates.quantiles, fresh.redshift)
    assert found["rms"] < 0.47 * fresh.redshift.std()
    assert found["rms"] == pytest.approx(trained.metrics["rms"], rel=0.06)
    assert abs(found["bias"]) < 0.002
    assert (found["coverage_68"], found["coverage_95"]) == pytest.approx((0.68, 0.95), abs=0.02)
    assert (np.diff(estimates.quantiles) > 0).all()
    assert (estimates.z_low > 0).all()
    assert ((estimates.z_low <= estimates.z_phot) & (estimates.z_phot <= estimates.z_high)).all()


def test_mixture_beats_the_paper_method(mixture, paper):
    assert mixture.metrics["rms"] < paper.metrics["rms"]
    assert mixture.metrics["cde_loss"] < paper.metrics["cde_loss"]


@BOTH
def test_an_objects_redshift_never_reaches_its_own_estimate(galaxies, settings):
    repeated = Galaxies.concatenate([galaxies[:600], galaxies[:300]])
    before = train_model(repeated, settings).held_out.estimates.z_phot
    others_moved = False
    for row in range(4):
        own = repeated.object_key == repeated.object_key[row]
        changed = replace(repeated, redshift=np.where(own, 0.35, repeated.redshift))
        after = train_model(changed, settings).held_out.estimates.z_phot
        np.testing.assert_array_equal(after[own], before[own])
        others_moved |= not np.array_equal(after, before, equal_nan=True)
    assert others_moved


@BOTH
def test_the_seed_decides_the_result_and_threads_do_not(galaxies, settings):
    one, two, other = (
        train_model(galaxies[:500], settings, **options).held_out.estimates.quantiles
        for options in ({}, {"threads": 2}, {"seed": 1})
    )
    np.testing.assert_array_equal(one, two)
    assert not np.array_equal(one, other, equal_nan=True)


def test_cuts_are_counted_and_only_the_paper_limits_magnitude(mixture, paper, training_table):
    table = training_table.to_pandas()
    good = (
        (table.zConf > 0.95) & (table.zWarning == 0) & (table.filter(like="dered") > 0).all(axis=1)
    )
    assert mixture.metrics["sample_size"] == good.sum()
    assert paper.metrics["sample_size"] == (good & (table.petroMag_r < 17.77)).sum() < good.sum()
    assert sum(paper.metrics["cuts"].values()) == len(table) - paper.metrics["sample_size"]
    assert not mixture.held_out.tested[table.zWarning != 0].any()


@pytest.mark.parametrize(
    ("count", "sizes"),
    [
        (375_929, [150_000, 50_000, 175_929]),
        (500_000, [150_000, 50_000, 300_000]),
        (10_000, [3990, 1330, 4680]),
    ],
)
def test_sets_have_the_papers_sizes_or_its_proportions(count, sizes):
    split = SET_SIZES["all"].split(shuffled_places(np.arange(count), 0), np.ones(count, bool))
    assert [rows.sum() for rows in vars(split).values()] == sizes


def test_a_deep_survey_in_other_bands_gets_two_peaked_distributions(read_table):
    rng = np.random.default_rng(0)
    phase = rng.uniform(0, 1, 2500)
    # A third of the galaxies mimic nearer ones, as when two spectral breaks are confused.
    redshift = 0.2 + phase + 2.5 * (rng.random(2500) < 1 / 3) + rng.normal(0, 0.02, 2500)
    base = rng.uniform(23, 26, 2500)
    slopes = {"V": 1.5, "Y": 0.7, "J": 0.2, "H": 0}
    mags = {f"mag_{b}": base + s * phase + rng.normal(0, 0.02, 2500) for b, s in slopes.items()}
    photometry = PhotometrySettings(bands=tuple(slopes))
    deep = read_table(pa.table(mags | {"redshift": redshift}), photometry=photometry)
    result = train_model(deep, MixtureSettings(repeats=1))
    estimates = result.held_out.estimates
    assert result.metrics["count"] == 2500
    assert np.median(estimates.z_low - phase) == pytest.approx(0.2, abs=0.05)
    assert np.median(estimates.z_high - phase) == pytest.approx(2.7, abs=0.05)
    # One Gaussian over both peaks would score -0.24.
    assert result.metrics["cde_loss"] < -4


def test_a_band_that_most_galaxies_lack_is_left_out(galaxies):
    mags = galaxies.mags["dereddened"].copy()
    mags[100:, 0] = np.nan
    result = train_model(replace(galaxies, mags={"dereddened": mags})[:600], QUICK)
    assert result.model.inputs.bands == tuple("griz")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda g: g[:150], "at least 200 galaxies"),
        (lambda g: replace(g, redshift=None), "no redshift column"),
        (lambda g: replace(g, redshift=np.full(len(g), 0.1)), "same redshift"),
        (lambda g: replace(g, z_warning=np.ones(len(g))), "removed: redshift warning"),
        (lambda g: g[np.arange(900) % 3], "at least 200 galaxies"),
    ],
)
def test_a_hopeless_training_set_is_refused_with_the_cause(galaxies, change, message):
    with pytest.raises(InputError, match=message):
        train_model(change(galaxies), QUICK)


def test_a_training_set_past_the_limit_is_refused(galaxies, monkeypatch):
    monkeypatch.setattr(sample, "MAX_TRAINING_GALAXIES", 5000)
    with pytest.raises(InputError, match="more than 5,000 rows"):
        sample.gather_training([galaxies, galaxies])


def test_real_redshifts_beat_those_of_sdss(real_data):
    path = real_data / "galaxies" / "main-sample.csv"
    result = train_model(sample.gather_training(read_galaxies([path])))
    table = (
        pd.read_csv(path).assign(z_phot=result.held_out.estimates.z_phot).dropna(subset="photoZ")
    )
    ours, theirs = (
        point_metrics(table[name].values, table.z.values) for name in ("z_phot", "photoZ")
    )
    assert ours["rms"] <= 0.95 * theirs["rms"]
    assert ours["nmad"] <= 0.97 * theirs["nmad"]
    assert result.metrics["coverage_68"] == pytest.approx(0.68, abs=0.02)
    assert result.metrics["coverage_95"] == pytest.approx(0.95, abs=0.02)
