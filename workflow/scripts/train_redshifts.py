from skysieve.photoz.model_file import SavedModel
from skysieve.photoz.training import train_method
from skysieve.storage import write_json
from skysieve.workflow.galaxies import is_simulated, job_galaxies
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    catalog = job_galaxies(job)["training"]
    trained = train_method(job.wildcards.method, catalog, job.photoz, job.config.seed, job.threads)
    metrics = trained.metrics | {"simulated": is_simulated(job, "training")}
    SavedModel(trained.model, metrics).save(job.output("model"))
    trained.held_out.save(job.output("held_out"))
    write_json(job.output("metrics"), metrics)
