from dataclasses import replace

import numpy as np
import pytest

from skysieve.errors import InputError
from skysieve.photoz.estimates import Flag
from skysieve.photoz.metrics import distribution_metrics
from skysieve.photoz.model_file import SavedModel


def shifted(galaxies, shifts):
    mags = {kind: values + np.float32(shifts) for kind, values in galaxies.mags.items()}
    return replace(galaxies, mags=mags)


def width(estimates):
    return np.nanmedian(estimates.z_high - estimates.z_low)


def only(table, *prefixes):
    return table.select([name for name in table.column_names if name.startswith(prefixes)])


def test_ordinary_galaxies_are_rarely_flagged(trained, fresh):
    assert np.mean(trained.model.estimate(fresh).flag != 0) < 0.02


def test_an_estimate_depends_on_its_own_photometry_alone(trained, fresh):
    whole = trained.model.estimate(fresh)
    rows = [4500, 17, 3]
    part = trained.model.estimate(replace(fresh[rows], redshift=None))
    # BLAS rounds a column according to its place in the matrix.
    np.testing.assert_allclose(part.quantiles[:, :-2], whole.quantiles[rows, :-2], atol=1e-5)
    # Past 99.9%, the last bit of a float32 probability spans more redshift than that.
    np.testing.assert_allclose(part.quantiles, whole.quantiles[rows], atol=1e-4)


def test_a_wild_colour_is_flagged_and_widened(trained, fresh):
    usual, wild = (trained.model.estimate(shifted(fresh[:300], [u, 0, 0, 0, 0])) for u in (0, 14))
    assert (wild.flag == Flag.OUT_OF_RANGE).all()
    assert width(wild) > 2 * width(usual)


def test_fainter_galaxies_are_widened_and_then_refused(trained, fresh):
    edge = fresh[fresh.mags["dereddened"][:, 2] > 17.6]
    usual, fainter, faintest = (trained.model.estimate(shifted(edge, by)) for by in (0, 0.5, 3))
    assert (fainter.flag == Flag.OUT_OF_RANGE).all()
    assert width(fainter) > 1.2 * width(usual)
    assert (faintest.flag == Flag.OUT_OF_RANGE | Flag.NO_ESTIMATE).all()
    assert np.isnan(faintest.quantiles).all()


@pytest.mark.parametrize("band", range(5))
def test_a_missing_band_is_averaged_over(mixture, fresh, band):
    gaps = mixture.model.estimate(shifted(fresh, np.where(np.arange(5) == band, np.nan, 0)))
    assert (gaps.flag & Flag.MISSING_INPUT).all()
    assert np.isfinite(gaps.p_early).all()
    assert width(gaps) > width(mixture.model.estimate(fresh))
    assert 0.65 < distribution_metrics(gaps.quantiles, fresh.redshift)["coverage_68"] < 0.78


def test_missing_errors_and_radii_are_averaged_over(mixture, paper, fresh):
    bare = replace(fresh, errors={}, petro_r50=None, petro_r90=None)
    gaps = mixture.model.estimate(bare)
    assert (gaps.flag & Flag.MISSING_INPUT).all()
    assert 0.65 < distribution_metrics(gaps.quantiles, fresh.redshift)["coverage_68"] < 0.78
    with pytest.raises(InputError, match="use_sizes: false"):
        paper.model.estimate(bare)


@pytest.mark.parametrize("shifts", [[np.nan, np.nan, 0, 0, 0], np.nan])
def test_too_few_bands_give_no_estimate(trained, fresh, shifts):
    estimates = trained.model.estimate(shifted(fresh[:20], shifts))
    assert (estimates.flag == Flag.MISSING_INPUT | Flag.NO_ESTIMATE).all()
    assert np.isnan(estimates.z_phot).all()


def test_a_star_gets_no_type_and_no_redshift(trained, fresh):
    estimates = trained.model.estimate(replace(fresh[:2], is_galaxy=np.array([True, False])))
    assert estimates.flag.tolist() == [0, Flag.NOT_A_GALAXY | Flag.NO_ESTIMATE]
    assert np.isnan([estimates.z_phot[1], estimates.p_early[1]]).all()


@pytest.mark.parametrize(
    ("prefixes", "kind"),
    [
        (["modelMag"], "only model"),
        (["petroMag"], "only petrosian"),
        (["petroMag", "extinction"], "only dereddened petrosian"),
    ],
)
def test_magnitudes_of_another_kind_are_refused(mixture, read_table, fresh_table, prefixes, kind):
    with pytest.raises(InputError, match=f"trained on dereddened .* {kind}"):
        mixture.model.estimate(read_table(only(fresh_table, *prefixes)))


def test_model_magnitudes_with_extinction_serve_as_dereddened(
    mixture, read_table, fresh_table, fresh
):
    other = read_table(only(fresh_table, "modelMag", "extinction", "petroR"))
    found, expected = (mixture.model.estimate(each).z_phot for each in (other, fresh))
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_an_absent_band_is_refused(mixture, read_table, fresh_table):
    with pytest.raises(InputError, match="has none in u"):
        mixture.model.estimate(read_table(only(fresh_table, "dered").drop_columns("dered_u")))


def test_a_saved_model_gives_the_same_estimates(trained, galaxies, tmp_path):
    SavedModel(trained.model, trained.metrics).save(tmp_path / "model.npz")
    saved = SavedModel.load(tmp_path / "model.npz")
    expected = trained.model.estimate(galaxies).arrays()
    np.testing.assert_equal(saved.model.estimate(galaxies).arrays(), expected)
    assert saved.metrics["rms"] == trained.metrics["rms"]
    with pytest.raises(InputError, match=rf"methods: \[{trained.model.method}\]"):
        SavedModel.load(tmp_path / "model.npz", "another")
