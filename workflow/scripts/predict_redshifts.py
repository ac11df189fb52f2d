from skysieve.photoz.model_file import SavedModel
from skysieve.photoz.output.redshifts import estimate_in_chunks, write_estimates
from skysieve.storage import write_json
from skysieve.workflow.galaxy_jobs import open_galaxies
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    method, reading = job.wildcards.method, job.setting("catalog")
    model = SavedModel.load(job.input.model[0], method).model
    counts = write_estimates(
        estimate_in_chunks(model, open_galaxies(reading), job.threads),
        job.output("redshifts"),
        job.output("distributions"),
        with_p_early=method == "mixture",
    )
    write_json(job.output("counts"), counts | {"of": "predict", "simulated": reading["simulated"]})
