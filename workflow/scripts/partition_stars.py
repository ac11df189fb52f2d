from skysieve.tails.reading import partition_target
from skysieve.tails.target import StarFiles
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    partition_target(job.value("stars", StarFiles), job.input.made, job.tails, job.folder)
