from skysieve.config.zou2009 import SelectionSettings, StoppingSettings, TrainingSettings
from skysieve.storage import write_json
from skysieve.tails.field import Field
from skysieve.tails.paper.search import try_architecture
from skysieve.tails.paper.selection import select_training_set
from skysieve.tails.sample import Sample
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    settings = TrainingSettings(
        selection=job.setting("tails.paper.training.selection", SelectionSettings),
        stopping=job.setting("tails.paper.training.stopping", StoppingSettings),
        hidden_layers=tuple(map(int, job.wildcards.layers.split("-"))),
        networks=job.setting("tails.paper.search.repeats"),
    )
    sample, field = Sample.load(job.input.sample), Field.load(job.input.field)
    chosen = select_training_set(sample, field, settings.selection)
    trials = try_architecture(chosen, settings, job.setting("seed"), job.threads)
    write_json(job.output("trials"), {"hidden_layers": settings.hidden_layers, "trials": trials})
