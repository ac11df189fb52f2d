from skysieve.config.paper import ContourSettings, MapSettings
from skysieve.config.plots import PlotSettings
from skysieve.plots.paper_studies import robustness_plates
from skysieve.plots.style import save_plates
from skysieve.storage import read_json
from skysieve.tails.field import Field
from skysieve.tails.paper.comparison import compare_outlines, variant_outlines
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
    save_plates(robustness_plates(outlines), job.output("figures"), settings, simulated)
