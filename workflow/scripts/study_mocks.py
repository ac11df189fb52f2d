from skysieve.simulate.validation.searches import (
    Scale,
    recovered_tails,
    tail_free_fields,
    train_on_a_mock,
)
from skysieve.simulate.validation.sensitivity import POPULATIONS, shares_of_limit
from skysieve.simulate.validation.teaching import TAUGHT_POPULATIONS, both_passes
from skysieve.storage import write_json
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    seed, count, scale = int(job.wildcards.seed), job.value("fields", int), Scale()
    model, seeds = train_on_a_mock(seed, scale), range(seed * count, (seed + 1) * count)
    study = {
        "shares": {name: shares_of_limit(name, seed) for name in POPULATIONS},
        "passes": [each for name in TAUGHT_POPULATIONS for each in both_passes(name, seed)],
        "nulls": list(tail_free_fields(model, seeds, scale)),
        "recoveries": list(recovered_tails(model, seeds, scale)),
    }
    write_json(job.output("study"), study)
