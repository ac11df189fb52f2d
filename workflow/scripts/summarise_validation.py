from skysieve.config.plots import PlotSettings
from skysieve.plots.style import save_figures
from skysieve.plots.tails.validation import validation_figures
from skysieve.simulate.validation.searches import null_summary, recovery_summary
from skysieve.storage import read_json, write_json
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    runs = [read_json(path) for path in job.input.shares]
    shares = {population: [run[population] for run in runs] for population in runs[0]}
    nulls = [each for path in job.input.nulls for each in read_json(path)]
    recoveries = [each for path in job.input.recoveries for each in read_json(path)]
    summary = {"tail_free": null_summary(nulls), "recovery": recovery_summary(recoveries)}
    write_json(job.output("summary"), {"simulated": True, "share_of_limit": shares} | summary)
    figures = validation_figures(shares, nulls, recoveries)
    save_figures(figures, job.output("figures"), job.setting("plots", PlotSettings), simulated=True)
