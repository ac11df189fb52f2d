from skysieve.plots.style import save_figures
from skysieve.plots.tails.validation import validation_figures
from skysieve.simulate.validation.searches import null_summary, recovery_summary
from skysieve.storage import read_json, write_json
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    studies = [read_json(path) for path in job.input.studies]
    shares = {name: [study["shares"][name] for study in studies] for name in studies[0]["shares"]}
    nulls = [each for study in studies for each in study["nulls"]]
    recoveries = [each for study in studies for each in study["recoveries"]]
    summary = {"tail_free": null_summary(nulls), "recovery": recovery_summary(recoveries)}
    passes = [each for study in studies for each in study["passes"]]
    write_json(
        job.output("summary"),
        {"simulated": True, "share_of_limit": shares, "passes": passes} | summary,
    )
    figures = validation_figures(shares, nulls, recoveries)
    save_figures(figures, job.folder / "figures", job.config.plots, simulated=True)
