from itertools import chain

import pyarrow.parquet as pq

from skysieve.simulate.galaxies import simulate_galaxies
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    label = job.wildcards.label
    count = job.setting(f"photoz.{label}")["count"]
    batches = simulate_galaxies(count, job.setting("seed"), ("training", "predict").index(label))
    first = next(batches)
    with pq.ParquetWriter(job.output("catalog"), first.schema, use_dictionary=False) as writer:
        for batch in chain([first], batches):
            writer.write_table(batch)
