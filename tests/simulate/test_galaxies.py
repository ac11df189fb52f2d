import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from skysieve.simulate import galaxies
from skysieve.simulate.galaxies import simulate_galaxies


def simulated(count, **options):
    return pa.concat_tables(simulate_galaxies(count, **options)).to_pandas()


def test_a_seed_repeats_and_no_two_batches_or_samples_share_a_galaxy(monkeypatch):
    monkeypatch.setattr(galaxies, "BATCH_ROWS", 40)
    first = simulated(100, seed=3)
    assert first.equals(simulated(100, seed=3))
    both = pd.concat([first, simulated(100, seed=3, sample=1)])
    assert both.objID.nunique() == both.ra.nunique() == 200


def test_the_mock_resembles_the_real_main_sample(real_data):
    real = pd.read_csv(real_data / "galaxies" / "main-sample.csv")
    mock = simulated(20_000, seed=0).query("zConf > 0.95 and zWarning == 0")
    mock = mock.rename(columns=lambda name: name.replace("modelMagErr", "err"))
    colours = [f"dered_{blue} - dered_{red}" for blue, red in zip("ugri", "griz", strict=True)]
    for quantity in ("z", "dered_r", "err_u", "err_r", *colours):
        expected, found = (np.quantile(t.eval(quantity), [0.16, 0.5, 0.84]) for t in (real, mock))
        assert found == pytest.approx(expected, abs=0.15 * np.ptp(expected)), quantity
