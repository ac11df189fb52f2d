"""Files that users keep must open in every later version. Never remake those in v1/.

They were written by version 0.1.0 from simulated data, with the answers that it gave.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from skysieve.catalog.galaxies import read_galaxies
from skysieve.catalog.stars import Stars
from skysieve.photoz.model_file import SavedModel
from skysieve.tails.scores import load_model

V1 = Path(__file__).with_name("v1")
ANSWERS = json.loads((V1 / "answers.json").read_text())


@pytest.mark.parametrize("method", ["likelihood-ratio", "matched-filter", "paper"])
def test_a_version_1_tails_model_gives_its_answers(method):
    stars = Stars(tuple("ugriz"), **{name: np.array(v) for name, v in ANSWERS["stars"].items()})
    scores = load_model(method, V1 / f"tails-{method}.npz").score(stars)
    np.testing.assert_allclose(scores.probability, ANSWERS["tails"][method], atol=1e-4)


@pytest.mark.parametrize("method", ["mixture", "paper"])
def test_a_version_1_photoz_model_gives_its_answers(method):
    (galaxies,) = read_galaxies([str(V1 / "galaxies.parquet")])
    estimates = SavedModel.load(V1 / f"photoz-{method}.npz").model.estimate(galaxies)
    expected = np.array(ANSWERS["photoz"][method], float)
    np.testing.assert_allclose([estimates.z_phot, estimates.z_high], expected, atol=1e-4)
