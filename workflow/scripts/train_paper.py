from skysieve.config.zou2009 import TrainingSettings
from skysieve.storage import write_json
from skysieve.tails.field import Field
from skysieve.tails.paper.selection import select_training_set
from skysieve.tails.paper.training import cross_validated_outputs, describe_training, fit_model
from skysieve.tails.sample import Sample
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    settings, seed = job.setting("tails.paper.training", TrainingSettings), job.setting("seed", int)
    sample, field = Sample.load(job.input.sample), Field.load(job.input.field)
    chosen = select_training_set(sample, field, settings.selection)
    model = fit_model(chosen, settings, seed, job.threads)
    model.save(job.output("model"))
    Sample(chosen.candidates, chosen.field).save(job.output("stars"))
    outputs = cross_validated_outputs(chosen, settings, seed, job.threads)
    write_json(job.output("summary"), describe_training(chosen, model, outputs))
