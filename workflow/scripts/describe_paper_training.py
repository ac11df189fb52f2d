from skysieve.storage import write_json
from skysieve.tails.field import Field
from skysieve.tails.paper.model import load
from skysieve.tails.paper.selection import select_training_set
from skysieve.tails.paper.training import cross_validated_outputs, describe_training
from skysieve.tails.sample import Sample
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    settings, model = job.tails.paper.training, load(job.input.model)
    sample, field = Sample.load(job.input.sample), Field.load(job.input.field)
    chosen = select_training_set(sample, field, settings.selection)
    Sample(chosen.candidates, chosen.field).save(job.output("stars"))
    outputs = cross_validated_outputs(chosen, settings, job.config.seed, job.threads)
    write_json(job.output("summary"), describe_training(chosen, model, outputs))
