from itertools import chain

from skysieve.config.plots import PlotSettings
from skysieve.plots.style import save_plates
from skysieve.plots.tail_profiles import diagram_plates, profile_plates
from skysieve.storage import read_json
from skysieve.tails.excess import Excess
from skysieve.tails.members import Diagrams
from skysieve.tails.tail import Tracing
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    method = job.wildcards.method
    save_plates(
        chain(
            profile_plates(method, Tracing.load(job.input.tracing), Excess.load(job.input.excess)),
            diagram_plates(method, Diagrams.load(job.input.diagrams)),
        ),
        job.output("figures"),
        job.setting("plots", PlotSettings),
        read_json(job.input.catalog)["simulated"],
    )
