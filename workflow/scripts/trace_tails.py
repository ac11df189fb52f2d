from skysieve.config.tails import TracingSettings
from skysieve.tails.candidates import select_contrast
from skysieve.tails.field import Field
from skysieve.tails.response import Response
from skysieve.tails.sample import Sample
from skysieve.tails.scores import Sums, load_model
from skysieve.tails.tracing import trace
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    field = Field.load(job.input.field)
    model = load_model(job.wildcards.method, job.input.model)
    response = Response.measure(model, select_contrast(Sample.load(job.input.sample), field))
    settings = job.setting("tails.tracing", TracingSettings)
    tracing, excess = trace(
        Sums.load(job.input.sums), field, response, settings, job.setting("seed")
    )
    tracing.save(job.output("tracing"))
    excess.save(job.output("excess"))
