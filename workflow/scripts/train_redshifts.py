from skysieve.config.photoz import GalaxyCuts, MixtureSettings, PaperNetworkSettings
from skysieve.photoz.model_file import SavedModel
from skysieve.photoz.sample import gather_training
from skysieve.photoz.training import train_model
from skysieve.storage import write_json
from skysieve.workflow.galaxy_jobs import open_galaxies, tell
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    method, reading = job.wildcards.method, job.setting("catalog")
    kind = {"mixture": MixtureSettings, "paper": PaperNetworkSettings}[method]
    trained = train_model(
        gather_training(open_galaxies(reading)),
        job.setting(f"photoz.{method}", kind),
        cuts=job.setting("photoz.cuts", GalaxyCuts),
        magnitudes=job.setting("photoz.magnitudes"),
        reference_band=reading["photometry"]["reference_band"],
        seed=job.setting("seed"),
        threads=job.threads,
    )
    tell(method, trained.metrics["notes"])
    metrics = trained.metrics | {"simulated": reading["simulated"]}
    SavedModel(trained.model, metrics).save(job.output("model"))
    trained.held_out.save(job.output("held_out"))
    write_json(job.output("metrics"), metrics)
