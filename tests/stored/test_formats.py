"""Files that users keep must open in every later version. Never remake those in v1/ or v2/.

They were written from simulated data, with the answers that they gave: v1/ by version 0.1.0.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from skysieve.catalog.galaxies import read_galaxies
from skysieve.catalog.stars import Stars
from skysieve.photoz.catalog_estimates import CatalogEstimates
from skysieve.photoz.model_file import SavedModel
from skysieve.tails.scores import load_model

V1 = Path(__file__).with_name("v1")
V2 = V1.with_name("v2")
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


@pytest.mark.parametrize("method", ["mixture", "paper"])
def test_a_version_1_photoz_model_is_unchanged_by_saving_it_as_version_2(method, tmp_path):
    (galaxies,) = read_galaxies([str(V1 / "galaxies.parquet")])
    old = SavedModel.load(V1 / f"photoz-{method}.npz")
    old.save(tmp_path / "model.npz")
    with np.load(tmp_path / "model.npz") as file:
        assert json.loads(str(file["header"]))["version"] == 2
    new = SavedModel.load(tmp_path / "model.npz")
    np.testing.assert_equal(*(each.model.estimate(galaxies).arrays() for each in (new, old)))
    assert new.metrics == old.metrics
    # It has no training galaxies to judge a catalogue by, and must not pretend to.
    ((_, estimates),) = prediction = CatalogEstimates(new.model, [galaxies])
    assert estimates.support is None
    assert prediction.summary()["expected"] is None


@pytest.mark.parametrize("method", ["mixture", "paper"])
def test_a_version_2_photoz_model_gives_its_answers(method):
    answers = json.loads((V2 / "answers.json").read_text())[method]
    model = SavedModel.load(V2 / f"photoz-{method}.npz").model
    prediction = CatalogEstimates(model, list(read_galaxies([str(V2 / "galaxies.parquet")])))
    ((_, estimates),) = prediction
    for name in ("z_phot", "z_high", "flag"):
        np.testing.assert_allclose(
            getattr(estimates, name), np.array(answers[name], float), atol=1e-4
        )
    assert prediction.summary()["expected"]["nmad"] == pytest.approx(answers["nmad"], rel=0.02)
