from skysieve.photoz.evaluation import HeldOut
from skysieve.photoz.methods import METHODS
from skysieve.photoz.model_file import SavedModel
from skysieve.photoz.output.redshifts import estimate_in_chunks, held_out_chunks, write_estimates
from skysieve.storage import write_json
from skysieve.workflow.galaxies import is_simulated, job_galaxies
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    method, ((key, catalog),) = job.wildcards.method, job_galaxies(job).items()
    if key == "training":
        chunks = held_out_chunks(HeldOut.load(job.results / "held-out.npz"), catalog)
    else:
        users_model = job.value("model", list[str])
        saved = SavedModel.load(
            users_model[0] if users_model else job.results / "model.npz", method
        )
        chunks = estimate_in_chunks(saved.model, catalog, job.threads)
        if users_model:
            write_json(job.output("metrics"), saved.metrics)
    files = job.output("redshifts"), job.output("distributions")
    counts = write_estimates(chunks, *files, with_p_early=METHODS[method].soft_types)
    write_json(job.output("counts"), counts | {"of": key, "simulated": is_simulated(job, key)})
