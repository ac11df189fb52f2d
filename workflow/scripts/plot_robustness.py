from skysieve.config.plots import PlotSettings
from skysieve.config.zou2009 import ContourSettings, MapSettings
from skysieve.plots.style import save_figures
from skysieve.plots.zou2009.studies import robustness_figures
from skysieve.storage import read_json
from skysieve.tails.field import Field
from skysieve.tails.paper.robustness import compare_outlines, variant_outlines
from skysieve.tails.scores import Sums
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    simulated = read_json(job.input.catalog)["simulated"]
    retrained, failures = {}, {}
    for path, status in zip(job.input.retrained, map(read_json, job.input.statuses), strict=True):
        if status["failure"]:
            failures[status["label"]] = status["failure"]
        else:
            retrained[status["label"]] = Sums.load(path)
    outlines = variant_outlines(
        Sums.load(job.input.sums),
        retrained,
        Field.load(job.input.field),
        job.setting("tails.paper.map", MapSettings),
        job.setting("tails.paper.contours", ContourSettings),
        job.setting("tails.smoothing_arcmin"),
        job.setting("tails.paper.robustness.smoothing_factors"),
    )
    table = compare_outlines(outlines, failures)
    table.meta["simulated"] = simulated
    table.write(job.output("table"))
    settings = job.setting("plots", PlotSettings)
    save_figures(robustness_figures(outlines), job.output("figures"), settings, simulated)
