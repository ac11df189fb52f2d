from skysieve.photoz.paper.table import TableSample
from skysieve.photoz.sample import gather_training, good_spectra
from skysieve.workflow.galaxies import job_galaxies
from skysieve.workflow.job import logger, run_job

with run_job(globals()) as job:
    galaxies = gather_training(job_galaxies(job)["training"])
    spectra = good_spectra(galaxies, job.photoz.cuts)
    sample = TableSample.of(galaxies, spectra, job.photoz.paper, job.config.seed)
    for pattern, why in sample.skipped.items():
        logger.info("Table 1: %s is skipped: %s.", pattern, why)
    sample.save(job.output("sample"))
