from pathlib import Path

from snakemake.io import IOFile

from skysieve.workflow.declarations import figure_labels, memory, minutes
from skysieve.workflow.hooks import Hooks, read_settings, stop_on_mistake
from skysieve.workflow.project import WORKFLOW
from skysieve.workflow.staleness import code_digest, module_file, pick_settings

# As a module from a Git host, the workflow has no local folder. The installed one stands in.
ROOT = Path(str(workflow.current_basedir)).parent
ROOT = ROOT if ROOT.is_dir() else WORKFLOW
ENVIRONMENT = str(ROOT / "envs" / "skysieve.yaml")

# Without this condition, Snakemake would merge the default config into the user's own.
if not workflow.configfiles:

    configfile: globals().get("DEFAULT_CONFIG", ROOT / "config" / "config.yaml")


with stop_on_mistake():
    SETTINGS = read_settings(workflow, config)
RESOLVED = SETTINGS.model_dump(mode="json")
TAILS, PHOTOZ = SETTINGS.tails, SETTINGS.photoz
RESULTS = f"results/{SETTINGS.name}"
LOGS = f"{RESULTS}/logs"
HOOKS = Hooks(workflow, SETTINGS, RESULTS)


wildcard_constraints:
    method="[a-z-]+",


def uses(script, *keys, modules=(), **derived):
    """All that a rule's result depends on besides its inputs: its code and these settings."""
    roots = [ROOT / "workflow" / "scripts" / f"{script}.py", *map(module_file, modules)]
    return {"code": code_digest(*roots), **pick_settings(RESOLVED, keys), **derived}


def figure_folder(path):
    """An output folder of figures, which `snakemake --report` shows with their captions."""
    analysis, *parts = Path(path).relative_to(RESULTS).parts
    return report(
        directory(path),
        patterns=["{figure}.png"],
        category=analysis,
        subcategory=" ".join(part for part in parts if part != "figures") or "figures",
        labels=figure_labels(path),
    )


def force_forgotten(wildcards):
    """An input function that adds no input. Snakemake misses changes once .snakemake/ is deleted."""
    if workflow.is_main_process and workflow.dag is not None:
        changed = (IOFile(path, rule=rules.all.rule) for path in HOOKS.changed_outputs())
        workflow.dag.forcefiles.update(f for f in changed if not workflow.persistence.metadata(f))
    return []
