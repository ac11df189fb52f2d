from itertools import chain

from astropy.table import Table

from skysieve.plots.style import save_figures
from skysieve.plots.zou2009.maps import contour_figures
from skysieve.plots.zou2009.tails import density_figures, luminosity_figures
from skysieve.plots.zou2009.training import training_figures
from skysieve.storage import read_json
from skysieve.tails.field import Field
from skysieve.tails.paper.maps import PaperMap
from skysieve.tails.paper.outline import Outline
from skysieve.tails.sample import Sample
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    paper, catalog = job.results, read_json(job.input.catalog)
    sky, field = PaperMap.load(paper / "map.npz"), Field.load(job.input.field)
    outline = Outline.load(paper / "outline.npz")
    profiles, clumps, functions = (
        Table.read(paper / f"{name}.ecsv")
        for name in ("radial_profiles", "clumps", "luminosity_functions")
    )
    subjects = {
        "training": training_figures(
            Sample.load(paper / "training_stars.npz"), read_json(paper / "training.json")
        ),
        "contours": chain(
            contour_figures(sky, outline, field, job.tails.paper.faint_contour_sigma),
            density_figures(outline, profiles, clumps),
            luminosity_figures(outline, functions, catalog["reference_band"]),
        ),
    }
    for subject, figures in subjects.items():
        save_figures(figures, job.output(subject).parent, job.config.plots, catalog["simulated"])
