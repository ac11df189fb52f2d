import numpy as np
import pandas as pd
import pytest

from skysieve.api import estimate_redshifts
from skysieve.catalog.galaxies import GalaxyCatalog
from skysieve.config.photoz import MixtureSettings
from skysieve.errors import InputError
from skysieve.photoz.estimates import Flag
from skysieve.photoz.training import train_model
from skysieve.simulate.deep_galaxies import RUBIN_BANDS, simulate_deep_galaxies
from skysieve.surveys import SURVEYS

BRIEF = {"folds": 2, "repeats": 1, "max_epochs": 5}


def reddened(table, ebv):
    """A limit is dimmed as a magnitude is."""
    table = table.assign(extinction_u=0.0)
    for band, per_ebv in SURVEYS["rubin"].extinction_per_ebv.items():
        column = np.where(table[f"mag_{band}"] == 99, "err", "mag")
        for prefix in ("mag", "err"):
            table[f"{prefix}_{band}"] += (column == prefix) * ebv * per_ebv
        table[f"extinction_{band}"] = ebv * per_ebv
    return table


def test_a_model_of_plain_magnitudes_dereddens_a_catalogue_that_can_be(
    deep, deep_table, read_table
):
    clear, dusty = deep_table[:500], reddened(deep_table[:500], 0.15)
    expected, found = (deep.model.estimate(read_table(each)).z_phot for each in (clear, dusty))
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_magnitudes_that_are_used_as_observed_are_said_to_be(deep_table, read_table, tmp_path):
    dusty = reddened(deep_table[:500], 0.15)
    model = train_model(read_table(dusty), MixtureSettings(**BRIEF), magnitudes="plain").model
    np.testing.assert_array_equal(
        *(model.inputs.read(read_table(t)) for t in (dusty, dusty.filter(regex="^(mag|err)")))
    )
    dusty.to_parquet(tmp_path / "dusty.parquet")
    catalog = GalaxyCatalog([tmp_path / "dusty.parquet"])
    assert "were dereddened" in " ".join(catalog.describe()["notes"])
    assert "were dereddened" not in (notes := " ".join(catalog.describe("plain")["notes"]))
    assert "No dereddening was applied" in notes


def test_a_redshift_near_zero_is_a_star_unless_a_class_says_otherwise(deep_table, read_table):
    table = deep_table[:400].copy()
    table.loc[:3, "redshift"] = [3e-4, -2e-4, 0, 0.004]
    trained = train_model(read_table(table), MixtureSettings(**BRIEF))
    flags = trained.held_out.estimates.flag[:4]
    assert (flags & Flag.NOT_A_GALAXY > 0).tolist() == [True, True, False, False]
    assert trained.held_out.tested[:4].tolist() == [False, False, False, True]
    classed = trained.model.estimate(read_table(table.assign(**{"class": "GALAXY"})))
    assert not (classed.flag & Flag.NOT_A_GALAXY).any()


def test_infrared_bands_are_read_by_default(read_table):
    infrared = {
        "Y": (1020, 26),
        "J": (1250, 26),
        "H": (1650, 26),
        "Ks": (2150, 26),
        "W1": (3400, 25),
    }
    table = (
        simulate_deep_galaxies(300, 0, RUBIN_BANDS | infrared).to_pandas().drop(columns="err_W1")
    )
    galaxies = read_table(table)
    assert galaxies.bands == (*"ugrizyYJHK", "W1")
    np.testing.assert_allclose(galaxies.mags["plain"][:, 9], table.mag_Ks.where(table.mag_Ks < 99))
    assert np.isfinite(galaxies.errors["plain"][:, 3]).all()
    assert read_table(table.drop(columns=["mag_y", "err_y"])).bands == (*"ugrizyJHK", "W1")


def test_a_column_that_only_looks_like_an_infrared_band_is_passed_over(deep_table, read_table):
    table = deep_table[:300].assign(K=np.linspace(0.01, 0.9, 300))
    assert read_table(table).bands == tuple("ugrizy")


def test_a_saved_model_supplies_its_bands(tmp_path):
    bands = {"F435W": (433, 29), "F606W": (590, 29), "F814W": (805, 29), "F160W": (1540, 28)}
    training, new = (simulate_deep_galaxies(400, seed, bands).to_pandas() for seed in (0, 1))
    first = estimate_redshifts(training, new, photometry={"bands": list(bands)}, mixture=BRIEF)
    first.model.save(tmp_path / "model.npz")
    again = estimate_redshifts(None, new, model=tmp_path / "model.npz")
    pd.testing.assert_frame_equal(again.redshifts, first.redshifts)
    assert again.summary == first.summary
    assert again.summary["expected"]["nmad"] > 0


def test_weights_are_read_only_when_named_and_never_negative(deep_table, read_table):
    table = deep_table[:300].assign(weight=np.r_[-1.0, np.ones(299)])
    assert read_table(table).weight is None
    with pytest.raises(InputError, match="negative or infinite"):
        read_table(table, columns={"weight": "weight"})
    assert read_table(deep_table[:9], columns={"weight": "w"}, for_training=False).weight is None
