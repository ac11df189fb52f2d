from skysieve.simulate.validation.sensitivity import POPULATIONS, shares_of_limit
from skysieve.storage import write_json
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    shares = {name: shares_of_limit(name, int(job.wildcards.seed)) for name in POPULATIONS}
    write_json(job.output("shares"), shares)
