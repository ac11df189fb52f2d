from skysieve.tails.analysis import analyse_target
from skysieve.tails.reading import partition_target
from skysieve.tails.target import StarFiles
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    catalog = partition_target(job.value("stars", StarFiles), job.input.made, job.tails, job.folder)
    analyse_target(catalog, job.tails, job.folder, job.config.seed)
