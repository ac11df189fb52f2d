"""What the rules declare: every setting, their own code, and their resources."""

import ast
import re
from typing import get_args

import pytest

from skysieve.config.photoz import PhotozMethod
from skysieve.config.run import Config, parse_config, sections_in
from skysieve.config.tails import TailsMethod
from skysieve.photoz.methods import METHODS as PHOTOZ_METHODS
from skysieve.tails.methods import METHODS
from skysieve.workflow.code import PACKAGE, code_digest, imported_files, module_file
from skysieve.workflow.settings import partial_config, pick_settings
from skysieve.workflow.steps import resources
from tests.running import ROOT, changed, run_snakemake
from tests.workflow.job_table import STUDIES, jobs_of
from tests.workflow.tiny import GALAXIES_ONLY, TINY

SCRIPTS = ROOT / "workflow" / "scripts"
TAILS_METHODS = list(METHODS)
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
GAIA = TINY | {"tails": {"catalog": {"simulate": "gaia"}, "cluster": "NGC 5466"}}
SAVED_MODEL = {"name": "x", "photoz": {"model": "a", "predict": {"simulate": "galaxies"}}}

MANY = changed(TINY, {"tails.cluster": None, "tails.clusters": ["Pal 5"], "tails.regions": None})
STREAM = TINY | {"tails": {"catalog": {"simulate": "pal5"}, "stream": {"members": "a"}}}
ARCHIVE_CHANGES = {
    "sdss": "DR16",
    "gaia": "DR3",
    "des": "DR2",
    "delve": "DR2",
    "legacy": "DR10",
    "radius_deg": 2,
    "field_deg": 8,
    "box.ra": [200, 230],
    "box.dec": [-1, 40],
    "url": "http://localhost/search",
    "queries_per_minute": 5,
    "attempts": 2,
    "cache": "elsewhere",
}
DISPLACED = dict.fromkeys(("gaia", "des", "delve", "legacy"), "sdss")
DISPLACED |= dict.fromkeys(("radius_deg", "field_deg"), "box")
# Galaxies have no cluster to centre a field on, Gaia has none, and only SDSS has their spectra.
REFUSED = r"photoz\.(\w+\.(field_deg|radius_deg|gaia)|training\.(des|delve|legacy))"

# Settings that rules do not declare by name, but through a value derived from them. Each has a
# config, and changes to it that must show in the jobs.
DERIVED = {
    "name": (GALAXIES_ONLY, {"name": "other"}),
    "tails.tiles": (EVERYTHING, {"tails.tiles": 3}),
    "tails.radius_deg": (TINY, {"tails.radius_deg": 1}),
    "tails.catalog.orbit_of": (GAIA, {"tails.catalog.orbit_of": "M92"}),
    "tails.catalog.turn_deg": (GAIA, {"tails.catalog.turn_deg": 20}),
    "photoz.model": (SAVED_MODEL, {"photoz.model": "b"}),
    "photoz.methods": (SAVED_MODEL, {"photoz.methods": ["paper"]}),
    **{
        f"{source}.{key}": (
            DOWNLOADS if source == "tails.catalog" else changed(DOWNLOADS, {"tails": None}),
            {f"{source}.{key}": value}
            | ({f"{source}.{DISPLACED[key]}": None} if key in DISPLACED else {}),
        )
        for source in ("tails.catalog", "photoz.training", "photoz.predict")
        for key, value in ARCHIVE_CHANGES.items()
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
    for key, value in uses["settings"].items():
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
    return sorted((job["log"], repr(job["uses"])) for job in jobs if job["rule"] != "build_report")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("declarations")
    for name in "ab":
        (folder / name).touch()
    return folder


@pytest.fixture(scope="module")
def tables(folder):
    return jobs_of([EVERYTHING, TINY, SAVED_MODEL, DOWNLOADS, STREAM, MANY], folder)


@pytest.fixture(scope="module")
def jobs(tables):
    return [job for table in tables for job in table]


def test_every_setting_reaches_a_rule(tables):
    declared = [job["uses"] for job in tables[0] if job["rule"] != "build_report"]
    settings = set(settings_in())
    assert len(settings) > 100
    assert not any(holds(uses, "tails.a_new_setting") for uses in declared)
    by_name = {setting for setting in settings if any(holds(uses, setting) for uses in declared)}
    # Each of `clusters` becomes the `cluster` of its own jobs.
    listed = {each for each in settings if each.startswith("tails.clusters.")}
    assert settings - by_name - listed == set(DERIVED)
    (analysis,) = (job for job in tables[-1] if job["rule"] == "analyse_cluster")
    assert analysis["uses"]["settings"]["tails.cluster"]["name"] == "Pal 5"


def test_derived_settings_change_their_jobs(folder):
    bases = list({repr(base): base for base, _ in DERIVED.values()}.values())
    found = jobs_of([*bases, *(changed(*case) for case in DERIVED.values())], folder)
    for (setting, (base, _)), after in zip(DERIVED.items(), found[len(bases) :], strict=True):
        if re.fullmatch(REFUSED, setting):
            assert after is None, setting
        else:
            assert after is not None, setting
            assert without_report(after) != without_report(found[bases.index(base)]), setting


def test_some_code_reads_every_setting():
    files = [*PACKAGE.rglob("*.py"), *SCRIPTS.glob("*.py"), *ROOT.glob("rules/*.smk")]
    code = "".join(file.read_text() for file in files if file.parent != PACKAGE / "config")
    read = set(re.findall(r"[.\"](\w+)", code))
    assert [each for each in settings_in() if each.rpartition(".")[2] not in read] == []


def test_a_job_cannot_read_a_setting_that_its_rule_does_not_declare():
    config = parse_config(TINY)
    partial = partial_config(pick_settings(config.model_dump(mode="json"), ["tails.tracing"]))
    assert partial.tails.tracing == config.tails.tracing
    with pytest.raises(AttributeError):
        _ = partial.tails.likelihood_ratio


def test_the_config_offers_the_methods_in_the_tables():
    assert set(get_args(TailsMethod)) == set(METHODS)
    assert set(get_args(PhotozMethod)) == set(PHOTOZ_METHODS)


def test_each_rule_hashes_its_own_script_and_its_methods_code(jobs):
    stamped = [job for job in jobs if not job["rule"].startswith("download")]
    scripts = {file.stem for file in SCRIPTS.glob("*.py")}
    assert {job["rule"] for job in stamped} == scripts - {"download_parcel"}
    # These import code by name, where the hash cannot follow.
    by_name = "load_model|train_method|import_module|SavedModel|write_report|analyse_target"
    by_name += "|redshift_figures"
    model_readers = ("score_region", "trace_tails", "inject_tails", "write_results")
    for job in stamped:
        script = SCRIPTS / f"{job['rule']}.py"
        if job["rule"] in ("train_model", *model_readers):
            part = "training" if job["rule"] == "train_model" else "model"
            own = module_file(METHODS[job["method"]].module_name(part))
            assert job["uses"]["code"] == code_digest(script, own), job["rule"]
        elif not re.search(by_name, script.read_text()):
            assert job["uses"]["code"] == code_digest(script), job["rule"]


def test_the_hash_follows_every_import():
    for file in [*PACKAGE.rglob("*.py"), *SCRIPTS.glob("*.py")]:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                assert not any(name.name.startswith("skysieve") for name in node.names), file
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, file
                if re.match(r"skysieve\.(?!config)", node.module):
                    names = [node.module, *(f"{node.module}.{each.name}" for each in node.names)]
                    assert imported_files(file) & set(map(module_file, names)), (file, node.module)


def test_each_job_has_its_own_log_and_benchmark_and_asks_for_memory_and_time(folder):
    targets = ["all", *STUDIES["tails"], *STUDIES["photoz"]]
    plan = run_snakemake(folder, EVERYTHING, *targets, "--dry-run").stdout
    jobs = [
        block for block in re.split(r"rule \w+:\n", plan) if re.search(r"^ +output: ", block, re.M)
    ]
    records = [
        re.search(rf"{kind}: (\S+)", job)[1] for job in jobs for kind in ("log", "benchmark")
    ]
    assert len(set(records)) == 2 * len(jobs) > 200
    assert all("mem_mb=" in job and "runtime=" in job for job in jobs)


def test_a_request_grows_with_the_files_that_exist_and_with_each_retry(tmp_path):
    for name in "ab":
        (tmp_path / name).write_bytes(bytes(2**20))
    inputs = [tmp_path / name for name in ("a", "b", "not made yet")]
    asked = resources(mem_mb=100, minutes=5, mem_per_input_mb=10, minutes_per_input_gb=1024)
    assert asked["mem_mb"](None, inputs, attempt=3) == 3 * (100 + 20)
    assert asked["runtime"](None, inputs, attempt=2) == 2 * (5 + 2)
