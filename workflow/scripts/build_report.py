from skysieve.report.run import write_report
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    write_report(job.results, job.value("config", dict), job.folder)
