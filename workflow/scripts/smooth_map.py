from importlib import import_module

from skysieve.storage import read_json
from skysieve.tails.field import Field
from skysieve.tails.methods import METHODS
from skysieve.tails.scores import Sums
from skysieve.tails.tracing.excess import Excess
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    maps = import_module(METHODS[job.wildcards.method].maps)
    sums, excess = Sums.load(job.input.sums), Excess.load(job.input.excess)
    sky = maps.significance_map(sums, excess, Field.load(job.input.field), job.tails)
    sky.save(job.output("significance"), read_json(job.input.catalog)["simulated"])
