from itertools import chain

from skysieve.config.plots import PlotSettings
from skysieve.plots.style import save_figures
from skysieve.plots.tails.profiles import diagram_figures, profile_figures
from skysieve.storage import read_json
from skysieve.tails.members import Diagrams
from skysieve.tails.tail import Tracing
from skysieve.tails.tracing.excess import Excess
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    method = job.wildcards.method
    save_figures(
        chain(
            profile_figures(method, Tracing.load(job.input.tracing), Excess.load(job.input.excess)),
            diagram_figures(method, Diagrams.load(job.input.diagrams)),
        ),
        job.output("figures"),
        job.setting("plots", PlotSettings),
        read_json(job.input.catalog)["simulated"],
    )
