from itertools import chain

from astropy.table import Table

from skysieve.config.plots import PlotSettings
from skysieve.plots.paper_maps import contour_plates
from skysieve.plots.paper_tails import density_plates, luminosity_plates
from skysieve.plots.style import save_plates
from skysieve.storage import read_json
from skysieve.tails.field import Field
from skysieve.tails.paper.maps import PaperMap
from skysieve.tails.paper.outline import Outline
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    catalog, sky = read_json(job.input.catalog), PaperMap.load(job.input.map)
    outline, field = Outline.load(job.input.outline, sky), Field.load(job.input.field)
    profiles, clumps, functions = (
        Table.read(job.input[name], format="ascii.ecsv")
        for name in ("profiles", "clumps", "luminosity")
    )
    plates = chain(
        contour_plates(sky, outline, field, job.setting("tails.paper.faint_contour_sigma")),
        density_plates(outline, profiles, clumps),
        luminosity_plates(outline, functions, catalog["reference_band"]),
    )
    settings = job.setting("plots", PlotSettings)
    save_plates(plates, job.output("figures"), settings, catalog["simulated"])
