"""Which config a run uses, and that the reference describes it."""

import json

import jsonschema
import pytest
import yaml

from skysieve.config import reference
from skysieve.config.king import PAPER_EDGES_ARCMIN
from skysieve.config.run import parse_config
from tests.running import ROOT, rules_in, run_snakemake
from tests.workflow.tiny import GALAXIES_ONLY, TINY

CONFIGS = [*ROOT.glob("config/*.yaml"), *ROOT.glob("tests/configs/*.yaml")]
CONFIGS += ROOT.glob("src/**/starter/config.yaml")


def test_the_reference_and_the_schema_match_the_model():
    advice = "Run `python -m skysieve.config.reference`."
    tables = (ROOT / reference.PAGE).read_text(encoding="utf-8").partition(reference.MARKER)[2]
    assert tables == reference.reference_text(), advice
    assert (ROOT / reference.SCHEMA).read_text() == reference.schema_text(), advice


@pytest.mark.parametrize("file", CONFIGS, ids=lambda file: str(file.relative_to(ROOT)))
def test_the_model_and_the_schema_accept_each_config(file):
    config, schema = yaml.safe_load(file.read_bytes()), json.loads(reference.schema_text())
    assert parse_config(config).name == config["name"]
    jsonschema.validate(config, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(config | {"sead": 1}, schema)


def test_the_shipped_config_has_the_papers_annuli():
    shipped = parse_config(yaml.safe_load((ROOT / "config" / "config.yaml").read_bytes()))
    assert shipped.tails.king.paper.edges_arcmin == PAPER_EDGES_ARCMIN


def test_a_heading_with_no_keys_keeps_the_defaults():
    assert parse_config(TINY | {"plots": None}).plots.dpi == 200


def test_overrides_apply_to_the_shipped_config(tmp_path):
    tails = "tails={tiles: 2, catalog: {sdss: DR17, field_deg: 2}, smoothing_arcmin: null}"
    plan = run_snakemake(tmp_path, None, "-n", "--config", "name=mine", "photoz=null", tails)
    assert {"download_stars", "measure_paper", "train_model"} <= rules_in(plan)
    assert not rules_in(plan) & {"simulate_stars", "train_redshifts"}
    assert "results/mine/tails/regions/tile-2.parquet" in plan.stdout


def test_a_users_config_replaces_the_shipped_one_and_takes_overrides(tmp_path):
    plan = run_snakemake(tmp_path, GALAXIES_ONLY, "-n", "--config", "photoz={methods: [paper]}")
    assert "results/tiny/photoz/paper/model.npz" in plan.stdout
    assert "mixture" not in plan.stdout
    assert "/tails/" not in plan.stdout


def test_a_bad_override_stops_the_run_before_any_job(tmp_path):
    result = run_snakemake(tmp_path, None, "--config", "tails={smothing_arcmin: 3}", check=False)
    assert result.returncode
    assert result.stdout.endswith("unknown key. Did you mean `smoothing_arcmin`?\n")
    assert not (tmp_path / "results").exists()
