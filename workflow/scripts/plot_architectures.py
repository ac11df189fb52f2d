from skysieve.plots.style import save_figures
from skysieve.plots.zou2009.studies import search_figures
from skysieve.storage import read_json
from skysieve.tails.paper.search import tabulate_trials
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    simulated = read_json(job.input.catalog)["simulated"]
    table = tabulate_trials(map(read_json, job.input.trials))
    table.meta["simulated"] = simulated
    table.write(job.output("table"))
    folder = job.folder / "figures" / "architectures"
    save_figures(search_figures(table), folder, job.config.plots, simulated)
