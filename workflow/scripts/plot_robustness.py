from skysieve.plots.style import save_figures
from skysieve.plots.zou2009.studies import robustness_figures
from skysieve.storage import read_json
from skysieve.tails.field import Field
from skysieve.tails.paper.robustness import compare_outlines, variant_outlines
from skysieve.tails.scores import Sums
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    simulated, paper = read_json(job.input.catalog)["simulated"], job.tails.paper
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
        paper.map,
        paper.contours,
        job.tails.smoothing_arcmin,
        paper.robustness.smoothing_factors,
    )
    table = compare_outlines(outlines, failures)
    table.meta["simulated"] = simulated
    table.write(job.output("table"))
    folder = job.folder / "figures" / "robustness"
    save_figures(robustness_figures(outlines), folder, job.config.plots, simulated)
