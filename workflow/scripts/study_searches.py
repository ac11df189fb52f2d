from skysieve.simulate.validation.searches import (
    Scale,
    recovered_tails,
    tail_free_fields,
    train_on_a_mock,
)
from skysieve.storage import write_json
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    seed, count, scale = int(job.wildcards.seed), job.setting("fields"), Scale()
    model, seeds = train_on_a_mock(seed, scale), range(seed * count, (seed + 1) * count)
    write_json(job.output("nulls"), list(tail_free_fields(model, seeds, scale)))
    write_json(job.output("recoveries"), list(recovered_tails(model, seeds, scale)))
