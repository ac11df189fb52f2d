from skysieve.plots.tails.figures import draw_field, draw_method
from skysieve.report.run import write_report
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    config, tails, drawn = job.value("config", dict), job.results / "tails", job.folder / "tails"
    methods = config["tails"]["methods"]
    draw_field(tails, methods, job.config.plots, drawn / "figures")
    for method in methods:
        draw_method(tails, method, job.config.plots, drawn / method / "figures")
    job.publish_extras()
    write_report(job.results, config, job.folder)
