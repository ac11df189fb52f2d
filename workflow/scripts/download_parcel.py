from skysieve.catalog.archives.fetching import fetch
from skysieve.workflow.job import logger, run_job

with run_job(globals()) as job:
    request = job.value("request", dict)
    rows = fetch(request, job.output("parcel"))
    logger.info(
        "Downloaded %s (%s): %s rows.", request["progress"], job.wildcards.parcel, f"{rows:,}"
    )
