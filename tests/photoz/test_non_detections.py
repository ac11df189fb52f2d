from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from skysieve.config.catalog import PhotometrySettings
from skysieve.config.photoz import MixtureSettings
from skysieve.photoz.estimates import Flag
from skysieve.photoz.metrics import all_metrics, point_metrics
from skysieve.photoz.training import train_model
from skysieve.simulate.deep_galaxies import simulate_deep_galaxies
from tests.photoz.applying import applied

NAN, INF = np.nan, np.inf
NANOJANSKY = PhotometrySettings(flux_unit="nJy")


def beside_usual_rows(cases, value, error, usual):
    rows = [*cases, *((usual * (1 + n / 1000), usual / 200) for n in range(40))]
    table = pd.DataFrame([row[:2] for row in rows], columns=[f"{value}_g", f"{error}_g"])
    return table.assign(**{f"{value}_r": usual, f"{error}_r": usual / 200})


def test_magnitudes_that_are_too_faint_are_told_from_those_not_observed(read_table):
    cases = [
        (99, 27.5, 27.5),
        (98.9, 27.5, 27.5),
        (NAN, 27.5, 27.5),
        (99, 99, INF),
        (INF, INF, INF),
        (37.5, NAN, INF),
        (30, 10.857, 27.5),
        (-99, 27.5, NAN),
        (99, -1, NAN),
        (99.999, 9.999, NAN),
        (-9999, -1000, NAN),
        (NAN, NAN, NAN),
        (24, 99, NAN),
        (24, 9.999, NAN),
        (24, 0.1, NAN),
    ]
    galaxies = read_table(beside_usual_rows(cases, "mag", "err", 24.0))
    limits = galaxies.limits["plain"][: len(cases), 0]
    np.testing.assert_allclose(limits, [case[2] for case in cases], atol=1e-3)


def test_fluxes_keep_their_sign_and_their_limit_is_dereddened(read_table):
    cases = [(-15, 10, -1.5), (0, 10, 0), (1, 10, 0.1), (50, 10, NAN), (0, 0, NAN)]
    cases += [(-99, -99, NAN), (-99, 99, NAN), (-9999, 10, NAN), (NAN, 10, NAN), (0, 1e30, NAN)]
    table = beside_usual_rows(cases, "flux", "flux_err", 900.0).assign(
        extinction_g=0.2, extinction_r=0.1
    )
    galaxies = read_table(table, photometry=NANOJANSKY)
    signals = galaxies.signals["dereddened"][: len(cases), 0]
    np.testing.assert_allclose(signals, [case[2] for case in cases], atol=1e-6)
    np.testing.assert_allclose(galaxies.limits["dereddened"][:3, 0], 28.9 - 0.2, atol=1e-4)


@pytest.mark.parametrize("as_fluxes", [False, True])
def test_drop_outs_are_placed_at_high_redshift(deep, deep_table, read_table, as_fluxes):
    table = simulate_deep_galaxies(len(deep_table), seed=2, as_fluxes=as_fluxes)
    galaxies = read_table(table, photometry=NANOJANSKY)
    estimates, _ = applied(deep.model, galaxies)
    rows = np.array((deep_table.mag_u == 99) & (deep_table.redshift > 3))
    found = point_metrics(estimates.z_phot[rows], galaxies.redshift[rows])
    assert found["count"] > 400
    assert found["outlier_fraction_015"] < 0.06
    assert not (estimates.flag & Flag.MISSING_INPUT).any()
    assert np.mean(estimates.flag & Flag.UNSUPPORTED > 0) < 0.03
    assert deep.metrics["sample_size"] == 6000


def test_too_faint_says_more_than_not_observed(deep, deep_table, read_table):
    table = deep_table.query("mag_u == 99 and 3 < redshift < 3.4")
    faint, unseen = (
        deep.model.estimate(read_table(each)) for each in (table, table.assign(mag_u=-99.0))
    )
    assert (unseen.flag & Flag.MISSING_INPUT).all()
    assert np.median(faint.odds) > np.median(unseen.odds) + 0.2


def test_a_bare_99_is_a_gap_to_a_model_that_never_saw_a_faint_galaxy(mixture, fresh):
    mags = fresh.mags["dereddened"][:50] + np.float32([NAN, 0, 0, 0, 0])
    gaps = replace(fresh[:50], mags={"dereddened": mags})
    marked = replace(gaps, limits={"dereddened": np.where(np.isnan(mags), INF, NAN).astype("f4")})
    np.testing.assert_equal(*(mixture.model.estimate(each).arrays() for each in (marked, gaps)))


def test_forty_bands_with_gaps_in_most_rows_are_trained_on(read_table):
    bands = {f"NB{nm:.0f}": (nm, 27.5) for nm in np.geomspace(360, 2200, 40)}
    table, rng = (
        simulate_deep_galaxies(2200, 3, bands, as_fluxes=True).to_pandas(),
        np.random.default_rng(7),
    )
    for band in list(bands)[::2]:
        table.loc[rng.random(len(table)) < 0.06, f"flux_{band}"] = NAN
    galaxies = read_table(
        table, photometry=PhotometrySettings(bands=tuple(bands), flux_zero_point=31.4)
    )
    trained = train_model(galaxies[:1500], MixtureSettings(folds=3, repeats=4, max_epochs=40))
    assert trained.metrics["sample_size"] == 1500
    estimates, z_spec = trained.model.estimate(galaxies[1500:]), galaxies.redshift[1500:]
    gaps = estimates.flag & Flag.MISSING_INPUT > 0
    found = all_metrics(estimates.z_phot[gaps], estimates.quantiles[gaps], z_spec[gaps])
    assert gaps.mean() > 0.6
    assert found["nmad"] < 0.03
    assert 0.63 < found["coverage_68"] < 0.8
