import numpy as np
import pytest
from scipy.stats import ks_2samp

from skysieve.config.plots import PlotSettings
from skysieve.plots.style import save_figures
from tools.calibration.difficulty import Files, difficulty
from tools.calibration.figures import calibration_figures


@pytest.fixture(scope="module")
def files(real_data):
    return Files.real(real_data), [Files.simulated(seed) for seed in range(6)]


@pytest.fixture(scope="module")
def measured(files):
    real, simulated = difficulty(files[0]), list(map(difficulty, files[1]))
    return {name: (real[name], np.mean([each[name] for each in simulated])) for name in real}


@pytest.mark.parametrize(
    ("name", "least_share"),
    [
        ("blue_members", 0.6),
        ("separability_ugr", 0.9),
        ("separability_gri", 0.9),
        ("tail_signal_to_noise", 0.6),
    ],
)
def test_the_signal_is_no_stronger_than_the_real_one(measured, name, least_share):
    real, simulated = measured[name]
    assert least_share * real < simulated <= real


@pytest.mark.parametrize("name", ["blue_field_per_deg2", "turnoff_field_per_deg2"])
def test_the_field_is_no_sparser_than_the_real_one(measured, name):
    real, simulated = measured[name]
    assert real <= simulated < 2 * real


@pytest.mark.parametrize("colour", range(4))
def test_field_colours_resemble_real_ones(files, colour):
    # The real field is M13's, which has fewer halo stars than Pal 5's.
    real, simulated = files[0].field.colours[:, colour], files[1][0].field.colours[:, colour]
    assert ks_2samp(real, simulated, nan_policy="omit").statistic < 0.12


def test_the_comparison_is_drawn(files, tmp_path):
    save_figures(calibration_figures(files[0], files[1][0]), tmp_path, PlotSettings(dpi=72), False)
    assert len(list(tmp_path.glob("calibration-*.p??"))) == 4
