from skysieve.config.photoz import GalaxyCuts, PaperNetworkSettings
from skysieve.photoz.paper.table import TableSample
from skysieve.photoz.sample import gather_training, good_spectra
from skysieve.workflow.galaxy_jobs import open_galaxies, tell
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    galaxies = gather_training(open_galaxies(job.setting("catalog")))
    spectra = good_spectra(galaxies, job.setting("photoz.cuts", GalaxyCuts))
    names = ("max_petrosian_r", "kmeans_restarts", "type_magnitudes")
    settings = PaperNetworkSettings(**{name: job.setting(f"photoz.paper.{name}") for name in names})
    sample = TableSample.of(galaxies, spectra, settings, job.setting("seed"))
    tell("Table 1", (f"{pattern} is skipped: {why}." for pattern, why in sample.skipped.items()))
    sample.save(job.output("sample"))
