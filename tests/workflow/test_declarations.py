"""What the rules declare: every setting, their own code, and their resources."""

import ast
import re

import pytest

from skysieve.config.run import Config, sections_in
from skysieve.tails.scores import model_module
from skysieve.workflow.code import PACKAGE, code_digest, module_file, source_files
from skysieve.workflow.declarations import memory
from tests.running import ROOT, changed
from tests.workflow.job_table import jobs_of
from tests.workflow.tiny import GALAXIES_ONLY, TINY

SCRIPTS = ROOT / "workflow" / "scripts"
TAILS_METHODS = ["likelihood-ratio", "paper", "matched-filter"]
EVERYTHING = changed(
    TINY,
    {
        "tails.methods": TAILS_METHODS,
        "tails.regions": None,
        "photoz.methods": ["mixture", "paper"],
        "photoz.predict": {"simulate": "galaxies"},
    },
)
SDSS = {"sdss": "DR17", "box": {"ra": [228, 230], "dec": [-1, 1]}}
DOWNLOADS = changed(TINY, {"tails.catalog": SDSS, "photoz.training": SDSS, "photoz.predict": SDSS})
SAVED_MODEL = {"name": "x", "photoz": {"model": "a", "predict": {"simulate": "galaxies"}}}

# Settings that rules do not declare by name, but through a value derived from them. Each has a
# config, and changes to it that must show in the jobs.
DERIVED = {
    "name": (GALAXIES_ONLY, {"name": "other"}),
    "tails.tiles": (EVERYTHING, {"tails.tiles": 3}),
    "tails.paper.robustness.radius_factors": (TINY, {"tails.paper.robustness.radius_factors": [3]}),
    "tails.paper.robustness.field_sides": (TINY, {"tails.paper.robustness.field_sides": ["east"]}),
    "photoz.model": (SAVED_MODEL, {"photoz.model": "b"}),
    **{
        f"photoz.{key}": (SAVED_MODEL, {f"photoz.{key}": value})
        for key, value in {
            "methods": ["paper"],
            "columns": {"id": "name"},
            "predict_columns": {"id": "name"},
            "photometry.reference_band": "g",
            "photometry.bands": ["g", "r"],
            "photometry.star_magnitudes": "model",
            "photometry.survey": "des",
            "photometry.flux_unit": "nJy",
            "photometry.deredden": False,
            "photometry.dust_map": "a",
            "photometry.extinction_coefficients": {"g": 3},
        }.items()
    },
    **{
        f"{source}.{key}": (
            DOWNLOADS if source == "tails.catalog" else changed(DOWNLOADS, {"tails": None}),
            {f"{source}.{key}": value} | ({f"{source}.box": None} if key == "field_deg" else {}),
        )
        for source in ("tails.catalog", "photoz.training", "photoz.predict")
        for key, value in {
            "sdss": "DR16",
            "field_deg": 8,
            "box.ra": [200, 230],
            "box.dec": [-1, 40],
            "url": "http://localhost/search",
            "queries_per_minute": 5,
            "attempts": 2,
            "cache": "elsewhere",
        }.items()
    },
}


def settings_in(section=Config, prefix=""):
    for key, field in section.model_fields.items():
        inner = list(sections_in(field.annotation))
        if not inner:
            yield prefix + key
        for each in inner:
            yield from settings_in(each, f"{prefix}{key}.")


def holds(uses, setting):
    """Whether a job's params hold this setting, alone or in one of its sections."""
    for key, value in uses.items():
        if f"{setting}.".startswith(f"{key}."):
            for part in setting.split(".")[key.count(".") + 1 :]:
                if not isinstance(value, dict):
                    break
                if part not in value:
                    return False
                value = value[part]
            return True
    return False


def without_report(jobs):
    """build_report prints the whole config, so it would seem to use every setting."""
    return sorted(
        (job["outputs"], repr(job["uses"])) for job in jobs if job["rule"] != "build_report"
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("declarations")
    for name in "ab":
        (folder / name).touch()
    return folder


@pytest.fixture(scope="module")
def tables(folder):
    return jobs_of([EVERYTHING, TINY, SAVED_MODEL, DOWNLOADS], folder)


@pytest.fixture(scope="module")
def jobs(tables):
    return [job for table in tables for job in table]


def test_every_setting_reaches_a_rule(tables):
    declared = [job["uses"] for job in tables[0] if job["rule"] != "build_report"]
    settings = set(settings_in())
    assert len(settings) > 100
    assert not any(holds(uses, "tails.a_new_setting") for uses in declared)
    by_name = {setting for setting in settings if any(holds(uses, setting) for uses in declared)}
    assert settings - by_name == set(DERIVED)


def test_derived_settings_change_their_jobs(folder):
    bases = list({repr(base): base for base, _ in DERIVED.values()}.values())
    found = jobs_of([*bases, *(changed(*case) for case in DERIVED.values())], folder)
    for (setting, (base, _)), after in zip(DERIVED.items(), found[len(bases) :], strict=True):
        if re.fullmatch(r"photoz\.\w+\.field_deg", setting):
            assert after is None, "galaxies have no cluster to centre a field on"
        else:
            assert after is not None, setting
            assert without_report(after) != without_report(found[bases.index(base)]), setting


def test_some_code_reads_every_setting():
    files = [*PACKAGE.rglob("*.py"), *SCRIPTS.glob("*.py"), *ROOT.glob("rules/*.smk")]
    code = "".join(file.read_text() for file in files if file.parent != PACKAGE / "config")
    read = set(re.findall(r"[.\"](\w+)", code))
    assert [each for each in settings_in() if each.rpartition(".")[2] not in read] == []


def test_each_rule_hashes_its_own_script(jobs):
    assert {job["script"] for job in jobs} == {file.stem for file in SCRIPTS.glob("*.py")}
    for job in (job for job in jobs if job["script"] != "download_tile"):
        script = SCRIPTS / f"{job['script']}.py"
        # `load_model` imports a method's code by name, where the hash cannot follow.
        models = [
            module_file(model_module(method))
            for method in TAILS_METHODS
            if "load_model(" in script.read_text() and f"/{method}/" in job["outputs"][0]
        ]
        assert job["uses"]["code"] == code_digest(script, *models), job["rule"]


def test_the_hash_follows_every_import():
    for file in [*PACKAGE.rglob("*.py"), *SCRIPTS.glob("*.py")]:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                assert not any(name.name.startswith("skysieve") for name in node.names), file
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, file
                if re.match(r"skysieve\.(?!config)", node.module):
                    names = [node.module, *(f"{node.module}.{each.name}" for each in node.names)]
                    assert source_files(file) & set(map(module_file, names)), (file, node.module)


def test_each_job_has_a_log_a_benchmark_and_more_resources_on_a_retry(jobs):
    for job in jobs:
        assert [name.rpartition(".")[2] for name in job["records"]] == ["log", "tsv"], job["rule"]
        assert job["conda"].endswith("envs/skysieve.yaml"), job["rule"]
        assert all(0 < first < second for first, second in job["requests"]), job["rule"]


def test_no_two_jobs_share_a_log(tables):
    records = [name for job in tables[0] for name in job["records"]]
    assert len(set(records)) == len(records)


def test_a_request_grows_with_the_files_and_folders_that_exist(tmp_path):
    (tmp_path / "parts").mkdir()
    for name in ("file", "parts/1"):
        (tmp_path / name).write_bytes(bytes(2**20))
    inputs = [tmp_path / name for name in ("file", "parts", "not made yet")]
    assert memory(100, per_input_mb=10)(None, inputs, attempt=3) == 3 * (100 + 20)
