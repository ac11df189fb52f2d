from skysieve.config.zou2009 import TrainingSettings
from skysieve.storage import write_json
from skysieve.tails.field import Field
from skysieve.tails.paper.search import try_architecture
from skysieve.tails.paper.selection import select_training_set
from skysieve.tails.sample import Sample
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    settings = TrainingSettings(
        selection=job.tails.paper.training.selection,
        stopping=job.tails.paper.training.stopping,
        hidden_layers=tuple(map(int, job.wildcards.layers.split("-"))),
        networks=job.tails.paper.search.repeats,
    )
    sample, field = Sample.load(job.input.sample), Field.load(job.input.field)
    chosen = select_training_set(sample, field, settings.selection)
    trials = try_architecture(chosen, settings, job.config.seed, job.threads)
    write_json(job.output("trials"), {"hidden_layers": settings.hidden_layers, "trials": trials})
