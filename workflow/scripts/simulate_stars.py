from skysieve.config.simulation import SimulatedGaia, SimulatedStars
from skysieve.simulate.survey import Survey
from skysieve.storage import write_json
from skysieve.workflow.job import logger, run_job

with run_job(globals()) as job:
    settings, files = job.tails.catalog, (job.output("catalog"), job.output("components"))
    if isinstance(settings, SimulatedGaia):
        # gala is slow to import, and the other survey does not need it.
        from skysieve.simulate.stars.gaia.survey import GaiaSurvey

        gaia = GaiaSurvey(settings, job.config.seed)
        sources, truth = gaia.write(*files), gaia.truth()
    else:
        assert isinstance(settings, SimulatedStars)
        survey = Survey(settings, job.config.seed)
        sources, truth = survey.write(*files, job.threads), survey.truth()
    write_json(job.output("truth"), truth)
    logger.info("Simulated %s sources.", f"{sources:,}")
