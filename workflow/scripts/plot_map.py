from skysieve.config.plots import PlotSettings
from skysieve.plots.style import save_figures
from skysieve.plots.tails.maps import map_figures
from skysieve.sky.images import read_sky_image
from skysieve.storage import read_json
from skysieve.tails.field import Field
from skysieve.tails.tail import Tracing
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    sky, tracing = read_sky_image(job.input.significance), Tracing.load(job.input.tracing)
    save_figures(
        map_figures(job.wildcards.method, sky, Field.load(job.input.field), tracing),
        job.output("figures"),
        job.setting("plots", PlotSettings),
        read_json(job.input.catalog)["simulated"],
    )
