import logging

from skysieve.config.simulation import SimulatedStars
from skysieve.simulate.survey import Survey
from skysieve.storage import write_json
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    survey = Survey(job.setting("tails.catalog", SimulatedStars), job.setting("seed"))
    sources = survey.write(job.output("catalog"), job.output("components"), job.threads)
    write_json(job.output("truth"), survey.truth())
    logging.getLogger("skysieve").info("Simulated %s sources.", f"{sources:,}")
