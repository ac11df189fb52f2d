import re
from pathlib import Path

from skysieve.photoz.methods import METHODS as PHOTOZ_METHODS
from skysieve.tails.methods import METHODS
from skysieve.workflow.figures import shown_folders
from skysieve.workflow.hooks import Hooks, stop_on_mistake
from skysieve.workflow.plan import Plan
from skysieve.workflow.project import WORKFLOW
from skysieve.workflow.settings import read_config
from skysieve.workflow.steps import Step, Workshop, resources

# As a module from a Git host, the workflow has no local folder. The installed one stands in.
ROOT = Path(str(workflow.current_basedir)).parent
ROOT = ROOT if ROOT.is_dir() else WORKFLOW
ENVIRONMENT = str(ROOT / "envs" / "skysieve.yaml")

# Without this condition, Snakemake would merge the default config into the user's own.
if not workflow.configfiles:

    configfile: globals().get("DEFAULT_CONFIG", ROOT / "config" / "config.yaml")


with stop_on_mistake():
    PLAN = Plan(read_config(config, workflow.config_settings.config, workflow.is_main_process))
    WORKSHOP = Workshop(PLAN, ROOT / "workflow" / "scripts", ancient)
    if workflow.is_main_process:
        WORKSHOP.open()
        if not Path(PLAN.results, "tails").exists():
            PLAN.check_first_rows()

TAILS, PHOTOZ, RESULTS = PLAN.config.tails, PLAN.config.photoz, PLAN.results
HOOKS = Hooks(WORKSHOP, reports={})


def one_of(names):
    return "|".join(map(re.escape, names))


wildcard_constraints:
    target=one_of([PLAN.name, *PLAN.clusters]),
    method=one_of(METHODS | PHOTOZ_METHODS),


def figures_behind(step, targets):
    """Inputs that only mark figures for `snakemake --report`. As outputs, Snakemake would delete the
    folders with a user's files in them."""
    stamps = (step.stamp({"target": target}) for target in targets)
    return [report(path, **options) for stamp in stamps for path, options in shown_folders(stamp)]
