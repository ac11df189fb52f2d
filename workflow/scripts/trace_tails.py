from dataclasses import replace

from skysieve.config.tails import TracingSettings
from skysieve.tails.candidates import select_contrast
from skysieve.tails.field import Field
from skysieve.tails.response import Response
from skysieve.tails.sample import Sample
from skysieve.tails.scores import Sums, load_model
from skysieve.tails.tracing import trace
from skysieve.tails.tracing.injection import detection_limit
from skysieve.workflow.job import logger, run_job

with run_job(globals()) as job:
    field = Field.load(job.input.field)
    model = load_model(job.wildcards.method, job.input.model)
    response = Response.measure(model, select_contrast(Sample.load(job.input.sample), field))
    settings = job.setting("tails.tracing", TracingSettings)
    sums, seed = Sums.load(job.input.sums), job.setting("seed")
    tracing, excess = trace(sums, field, response, settings, seed)
    if not tracing.tails:
        logger.info("No tails by %s. Injecting some, to set a limit.", job.wildcards.method)
        tracing = replace(tracing, limit=detection_limit(sums, field, tracing, settings, seed))
    tracing.save(job.output("tracing"))
    excess.save(job.output("excess"))
