from itertools import chain

from astropy.table import Table

from skysieve.config.plots import PlotSettings
from skysieve.plots.style import save_figures
from skysieve.plots.zou2009.maps import contour_figures
from skysieve.plots.zou2009.tails import density_figures, luminosity_figures
from skysieve.storage import read_json
from skysieve.tails.field import Field
from skysieve.tails.paper.maps import PaperMap
from skysieve.tails.paper.outline import Outline
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    catalog, sky = read_json(job.input.catalog), PaperMap.load(job.input.map)
    outline, field = Outline.load(job.input.outline), Field.load(job.input.field)
    profiles, clumps, functions = (
        Table.read(job.input[name], format="ascii.ecsv")
        for name in ("profiles", "clumps", "luminosity")
    )
    figures = chain(
        contour_figures(sky, outline, field, job.setting("tails.paper.faint_contour_sigma")),
        density_figures(outline, profiles, clumps),
        luminosity_figures(outline, functions, catalog["reference_band"]),
    )
    settings = job.setting("plots", PlotSettings)
    save_figures(figures, job.output("figures"), settings, catalog["simulated"])
