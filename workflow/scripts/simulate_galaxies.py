from itertools import chain

import pyarrow.parquet as pq

from skysieve.simulate.galaxies import simulate_galaxies
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    key = job.wildcards.key
    count = getattr(job.photoz, key).count
    batches = simulate_galaxies(count, job.config.seed, ("training", "predict").index(key))
    first = next(batches)
    with pq.ParquetWriter(job.output("catalog"), first.schema, use_dictionary=False) as writer:
        for batch in chain([first], batches):
            writer.write_table(batch)
