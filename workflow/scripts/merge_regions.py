from pathlib import Path

from skysieve.tails.scores import Sums
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    first, *others = job.input.sums
    sum(map(Sums.load, others), Sums.load(first)).save(job.output("sums"))
    folder = job.output("stars")
    folder.mkdir()
    for part in map(Path, job.input.scores):
        (folder / part.name).hardlink_to(part)
