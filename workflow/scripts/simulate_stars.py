from skysieve.config.simulation import SimulatedStars
from skysieve.simulate.survey import Survey
from skysieve.storage import write_json
from skysieve.workflow.job import logger, run_job

with run_job(globals()) as job:
    assert isinstance(job.tails.catalog, SimulatedStars)
    survey = Survey(job.tails.catalog, job.config.seed)
    sources = survey.write(job.output("catalog"), job.output("components"), job.threads)
    write_json(job.output("truth"), survey.truth())
    logger.info("Simulated %s sources.", f"{sources:,}")
