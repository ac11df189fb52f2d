from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from skysieve.config.photoz import GalaxyCuts, PaperNetworkSettings
from skysieve.photoz.paper.layout import PATTERNS, SAMPLES
from skysieve.photoz.paper.table import TableSample, assemble_table, fit_cell
from skysieve.photoz.sample import good_spectra

SMALL = PaperNetworkSettings(hidden_layers=(6,))


def sample_of(galaxies):
    return TableSample.of(galaxies, good_spectra(galaxies, GalaxyCuts()), SMALL, seed=0)


def test_the_table_ranks_the_inputs_as_the_simulation_made_them(galaxies):
    sample = sample_of(galaxies)
    cells = {key: fit_cell(sample, *key, [SMALL], seed=0) for key in product(PATTERNS, SAMPLES)}
    table = assemble_table(sample, cells, 100, seed=0)
    rows = {(row["pattern"], row["sample"]): row for row in table["rows"]}
    assert len(rows) == 24
    assert rows["petrosian", "all"]["rms"] > rows["dereddened", "all"]["rms"]
    assert [sample.features[name].shape[1] for name in ("model", "model-radii")] == [5, 7]
    early, late, mixed = (rows["model", name] for name in ("early", "late", "mixed"))
    squares = sum(row["count"] * row["rms"] ** 2 for row in (early, late))
    assert mixed["rms"] == pytest.approx(np.sqrt(squares / (early["count"] + late["count"])))
    assert mixed["rms_error"] == pytest.approx(mixed["rms"] / np.sqrt(2 * mixed["count"]), rel=0.6)


def test_the_search_keeps_the_architecture_that_validates_best(galaxies):
    stunted = PaperNetworkSettings(hidden_layers=(1,), max_epochs=1)
    cell = fit_cell(sample_of(galaxies), "model", "all", [stunted, SMALL, stunted], seed=0)
    assert cell.hidden_layers == (6,)


def test_patterns_that_the_catalogue_cannot_supply_are_skipped(galaxies):
    sample = sample_of(replace(galaxies, mags={"model": galaxies.mags["model"]}, petro_r90=None))
    assert list(sample.features) == ["model"]
    assert "petroR90" in sample.skipped["model-radii"]
    assert "no petrosian" in sample.skipped["petrosian"]
    assert len(sample.skipped) == 5
