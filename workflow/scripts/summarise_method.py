from skysieve.storage import read_json, write_json
from skysieve.tails.field import Field
from skysieve.tails.summary import summarise
from skysieve.tails.tail import Tracing
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    tracing, king = Tracing.load(job.input.tracing), read_json(job.input.king)
    labels = {
        "method": job.wildcards.method,
        "simulated": read_json(job.input.catalog)["simulated"],
    }
    write_json(
        job.output("summary"), labels | summarise(tracing, Field.load(job.input.field), king)
    )
