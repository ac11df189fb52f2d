import numpy as np
import pytest

from skysieve.simulate.stars.photometry import Branch, Population
from tools.calibration.fitting import fit_branches


def test_the_fit_recovers_a_known_branch():
    knots = ((14, 100, 1.5, 0.6, 0.3, 0.1), (22, 900, 1.0, 0.3, 0.1, 0.0))
    truth = Branch("test", knots, (0.1, 0.06, 0.03, 0.02), (0.04, 0.02, 0.02, 0.02))
    mags = Population((truth,)).sample(4000, np.random.default_rng(4))
    colours = -np.diff(mags)
    colours[::3, 0] = np.nan
    guess = ((14, 1, 1.2, 0.4, 0.2, 0.1), (22, 1, 1.2, 0.4, 0.2, 0.1))
    start = Branch("test", guess, (0.05,) * 4, (0.05,) * 4)
    (found,) = fit_branches([start], mags[:, 2], colours, rounds=30)
    assert np.array(found.knots)[:, 1] == pytest.approx([100, 900], abs=40)
    assert np.array(found.knots)[:, 2:] == pytest.approx(np.array(knots)[:, 2:], abs=0.025)
    assert found.stretch == pytest.approx(truth.stretch, abs=0.01)
