from itertools import chain

from skysieve.config.plots import PlotSettings
from skysieve.plots.style import save_figures
from skysieve.plots.tails.maps import artefact_figures, comparison_figures
from skysieve.sky.images import read_sky_image
from skysieve.storage import read_json
from skysieve.tails.field import Field
from skysieve.tails.tail import Tracing
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    field, methods = Field.load(job.input.field), job.setting("tails.methods")
    maps = dict(zip(methods, map(read_sky_image, job.input.significances), strict=True))
    tracings = dict(zip(methods, map(Tracing.load, job.input.tracings), strict=True))
    save_figures(
        chain(
            artefact_figures(maps[methods[0]], field, tracings[methods[0]]),
            comparison_figures(maps, field, tracings) if len(methods) > 1 else (),
        ),
        job.output("figures"),
        job.setting("plots", PlotSettings),
        read_json(job.input.catalog)["simulated"],
    )
