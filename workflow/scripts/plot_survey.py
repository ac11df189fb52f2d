from skysieve.config.plots import PlotSettings
from skysieve.plots.style import save_figures
from skysieve.plots.tails.survey import survey_figures
from skysieve.sky.regions import Box
from skysieve.storage import read_json
from skysieve.tails.field import Field
from skysieve.tails.sample import Sample
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    catalog, boxes = read_json(job.input.catalog), job.setting("tails.regions") or {}
    regions = {name: Box.from_edges(**edges) for name, edges in boxes.items()}
    field, near = Field.load(job.input.field), Sample.load(job.input.sample).near
    figures = survey_figures(field, near, catalog, regions)
    settings = job.setting("plots", PlotSettings)
    save_figures(figures, job.output("figures"), settings, catalog["simulated"])
