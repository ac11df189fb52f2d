from dataclasses import replace

import numpy as np
import pytest

from skysieve.config.catalog import PhotometrySettings
from skysieve.config.photoz import MixtureSettings
from skysieve.photoz.catalog_estimates import CatalogEstimates
from skysieve.photoz.distributions import pit
from skysieve.photoz.estimates import Flag
from skysieve.photoz.reservoir import Reservoir
from skysieve.photoz.training import train_model
from skysieve.simulate.deep_galaxies import RUBIN_BANDS, simulate_deep_galaxies
from tests.photoz.applying import applied

QUICK = MixtureSettings(folds=4, repeats=2, max_epochs=40)


def unsupported(estimates):
    return estimates.flag & Flag.UNSUPPORTED > 0


def chance_of_a_spectrum(table):
    return np.minimum(1, 10 ** (23.3 - table.mag_i.to_numpy()))


@pytest.fixture(scope="module")
def bright(read_table):
    table = simulate_deep_galaxies(16_000, seed=3).to_pandas()
    chosen = np.random.default_rng(30).random(len(table)) < chance_of_a_spectrum(table)
    return train_model(read_table(table[chosen]), QUICK)


def test_a_representative_catalogue_is_supported(trained, fresh):
    estimates, prediction = applied(trained.model, fresh)
    assert unsupported(estimates).mean() < 0.01
    assert np.nanmedian(estimates.support) == pytest.approx(1, abs=0.1)
    summary = prediction.summary()
    for name in ("nmad", "rms", "coverage_68"):
        assert summary["expected"][name] == pytest.approx(summary["measured"][name], rel=0.08)
    clean = estimates.flag == 0
    errors = estimates.z_phot[clean] - fresh.redshift[clean]
    assert summary["measured"]["count"] == summary["unflagged"] == clean.sum()
    assert summary["measured"]["rms"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert summary["trained_on"] == 0


def test_support_is_the_known_ratio_and_corrects_the_accuracy(bright, deep_table, read_table):
    estimates, prediction = applied(bright.model, read_table(deep_table))
    truth = chance_of_a_spectrum(deep_table) / chance_of_a_spectrum(deep_table).mean()
    assert np.median(np.abs(np.log(estimates.support / truth))[truth > 0.1]) < 0.25
    assert unsupported(estimates)[truth < 0.06].mean() > 0.8
    assert unsupported(estimates)[truth > 0.25].mean() < 0.02
    summary = prediction.summary()
    assert bright.metrics["nmad"] < 0.8 * summary["measured"]["nmad"]
    assert summary["expected"]["nmad"] == pytest.approx(summary["measured"]["nmad"], rel=0.15)
    assert summary["measured"]["coverage_68"] == pytest.approx(0.68, abs=0.04)
    for name in ("rms", "outlier_fraction", "outlier_fraction_015"):
        expected, measured = summary["expected"], summary["measured"]
        error = np.hypot(expected[f"{name}_error"], measured[f"{name}_error"])
        assert abs(expected[name] - measured[name]) < 3 * error
    assert bright.metrics["outlier_fraction"] < 0.7 * summary["expected"]["outlier_fraction"]


@pytest.mark.parametrize(("shallower_mag", "flagged"), [(0.08, False), (0.75, True), (-0.75, True)])
def test_imaging_of_another_depth_is_caught(deep, read_table, shallower_mag, flagged):
    bands = {band: (nm, limit - shallower_mag) for band, (nm, limit) in RUBIN_BANDS.items()}
    estimates, _ = applied(deep.model, read_table(simulate_deep_galaxies(2000, 4, bands)))
    assert unsupported(estimates).mean() > 0.8 if flagged else unsupported(estimates).mean() < 0.03


@pytest.mark.parametrize("count", [1, 30, 2000])
def test_fluxes_in_another_unit_are_caught(deep, read_table, count):
    table = simulate_deep_galaxies(count, 5, as_fluxes=True)
    right, wrong = (
        applied(deep.model, read_table(table, photometry=PhotometrySettings(flux_zero_point=zero)))[
            0
        ]
        for zero in (31.4, 30.0)
    )
    assert unsupported(right).mean() <= 0.1
    assert unsupported(wrong).mean() > 0.9


def test_nothing_is_promised_where_every_row_is_flagged(mixture, fresh):
    noisy = replace(fresh[:500], errors={kind: 30 * e[:500] for kind, e in fresh.errors.items()})
    summary = applied(mixture.model, noisy)[1].summary()
    assert (summary["unflagged"], summary["expected"], summary["measured"]) == (0, None, None)
    assert summary["measured_all"]["count"] == 500
    assert summary["nz"][0]["mean"] is None


def test_a_bright_training_set_still_serves_the_bright_end_of_a_deep_catalogue(
    deep_table, read_table
):
    table = simulate_deep_galaxies(10_000, seed=6).to_pandas().query("mag_i < 22.5")
    model = train_model(read_table(table), MixtureSettings(folds=2, repeats=1, max_epochs=5)).model
    estimates, _ = applied(model, read_table(deep_table))
    assert unsupported(estimates).mean() > 0.85
    assert unsupported(estimates)[deep_table.mag_i < 22.2].mean() < 0.05


def test_a_score_on_rows_that_were_trained_on_is_pointed_out(mixture, galaxies):
    summary = applied(mixture.model, galaxies)[1].summary()
    assert summary["trained_on"] == mixture.metrics["sample_size"]


def test_rows_of_the_training_file_without_a_spectrum_are_judged_too(deep_table, read_table):
    table = deep_table[:4000]
    galaxies = read_table(table.assign(redshift=table.redshift.where(table.mag_i < 24.2)))
    trained = train_model(galaxies, MixtureSettings(folds=2, repeats=1, max_epochs=5))
    estimates, _ = applied(trained.model, galaxies, held_out=trained.held_out)
    assert unsupported(estimates)[table.mag_i > 24.5].mean() > 0.95
    assert unsupported(estimates)[table.mag_i < 24].mean() < 0.02


def test_batches_do_not_change_the_sample():
    def sample(cuts):
        reservoir = Reservoir(100, seed=0)
        for part in np.array_split(np.arange(5000.0), cuts):
            rows, draws = reservoir.chances(len(part))
            reservoir.add(part[rows], draws)
        return reservoir.rows()

    np.testing.assert_array_equal(sample(1), sample(70))
    assert len(set(sample(70))) == 100
    assert sample(70).mean() == pytest.approx(2500, abs=450)


def pulls(estimates, prediction, z_spec):
    """Return how many errors each sample's mean is off, and each cell of its n(z)."""
    table, means, cells = prediction.distributions.table(), [], []
    edges = np.append(table["z_low"], table["z_high"][-1])
    for sample in table.meta["samples"]:
        low, high, name = sample["z_phot_low"], sample["z_phot_high"] or np.inf, sample["name"]
        truth = z_spec[
            (estimates.flag == 0) & (low <= estimates.z_phot) & (estimates.z_phot < high)
        ]
        assert sample["rows"] == len(truth)
        assert table[name] @ np.diff(edges) == pytest.approx(1)
        means.append((sample["mean"] - truth.mean()) / sample["mean_error"])
        density = np.histogram(truth, edges, density=True)[0]
        cells += list(((table[name] - density) / table[f"{name}_error"])[density > 0.3])
    return np.array(means), np.array(cells)


def test_n_of_z_matches_the_truth_within_its_errors(deep, deep_table, read_table):
    estimates, prediction = applied(deep.model, read_table(deep_table), bins=5)
    means, cells = pulls(estimates, prediction, deep_table.redshift.to_numpy())
    assert np.abs(means).max() < 3
    assert 0.7 < cells.std() < 1.4
    whole, *bins = prediction.distributions.samples
    assert [each["rows"] / whole["rows"] for each in bins] == pytest.approx([0.2] * 5, abs=0.02)
    assert max(each["mean_error"] / (1 + each["mean"]) for each in bins) < 0.006


def test_n_of_z_is_the_catalogues_and_not_the_training_sets(bright, deep_table, read_table):
    estimates, prediction = applied(bright.model, read_table(deep_table), bins=[0.2, 0.6, 1, 5])
    means, _ = pulls(estimates, prediction, deep_table.redshift.to_numpy())
    assert np.abs(means).max() < 3
    whole = prediction.distributions.samples[0]
    assert whole["mean"] - bright.held_out.z_spec.mean() > 10 * whole["mean_error"]


def test_a_bin_without_spectra_is_masked(mixture, fresh):
    prediction = CatalogEstimates(mixture.model, [fresh[:300]], bins=[0, 1, 2])
    list(prediction)
    table = prediction.distributions.table()
    assert table["bin_2"].mask.all()
    assert not table["bin_1"].mask.any()


def test_weights_undo_a_selection_that_photometry_cannot_show(read_table):
    rng = np.random.default_rng(0)
    colour, far = rng.uniform(0, 1, 3000), rng.random(3000) < 0.2
    columns = {
        "mag_r": (r := rng.uniform(20, 22, 3000)),
        "mag_g": r + colour,
        "mag_i": r - rng.random(3000),
    }
    columns |= {"redshift": 0.3 + 0.2 * colour + far + rng.normal(0, 0.02, 3000)}
    # Only one far galaxy in sixteen got a spectrum, so they are 80% of the sky.
    galaxies = read_table(columns | {"w": np.where(far, 16.0, 1)}, columns={"weight": "w"})
    model = train_model(galaxies[:2500], MixtureSettings(repeats=1, max_epochs=30)).model
    estimates, _ = applied(model, galaxies[2500:])
    assert np.median(estimates.z_phot - 0.2 * colour[2500:]) == pytest.approx(1.3, abs=0.03)
    assert np.median(pit(estimates.quantiles, np.full(500, 0.9))) == pytest.approx(0.2, abs=0.07)
