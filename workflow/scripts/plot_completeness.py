from skysieve.config.plots import PlotSettings
from skysieve.plots.style import save_figures
from skysieve.plots.tails.completeness import completeness_figures
from skysieve.storage import read_json, write_json
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    methods, steps = job.setting("tails.methods"), [read_json(path) for path in job.input.steps]
    results = {
        method: sorted(steps[n :: len(methods)], key=lambda step: step["density_per_deg"])
        for n, method in enumerate(methods)
    }
    write_json(job.output("table"), results)
    save_figures(
        completeness_figures(results),
        job.output("figures"),
        job.setting("plots", PlotSettings),
        read_json(job.input.catalog)["simulated"],
    )
