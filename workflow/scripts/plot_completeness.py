from skysieve.plots.style import save_figures
from skysieve.plots.tails.completeness import completeness_figures
from skysieve.storage import read_json, write_json
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    methods, steps = job.tails.methods, [read_json(path) for path in job.input.steps]
    results = {
        str(method): sorted(steps[n :: len(methods)], key=lambda step: step["density_per_deg"])
        for n, method in enumerate(methods)
    }
    write_json(job.output("table"), results)
    folder, catalog = job.folder / "figures" / "completeness", read_json(job.input.catalog)
    save_figures(completeness_figures(results), folder, job.config.plots, catalog["simulated"])
