from skysieve.catalog.archives.fetching import fetch
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    fetch(job.setting("request"), job.output("tile"))
