from skysieve.photoz.catalog_estimates import CatalogEstimates
from skysieve.photoz.evaluation import HeldOut
from skysieve.photoz.methods import METHODS
from skysieve.photoz.model_file import SavedModel
from skysieve.photoz.output.redshifts import write_estimates
from skysieve.storage import write_json
from skysieve.workflow.galaxies import is_simulated, job_galaxies
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    method, users_model = job.wildcards.method, job.value("model", list[str])
    saved = SavedModel.load(users_model[0] if users_model else job.results / "model.npz", method)
    if users_model:
        write_json(job.output("metrics"), saved.metrics)
    ((key, catalog),) = job_galaxies(job, saved.model.inputs.bands if users_model else ()).items()
    prediction = CatalogEstimates(
        saved.model,
        catalog,
        HeldOut.load(job.results / "held-out.npz") if key == "training" else None,
        bins=job.photoz.bins,
        cuts=job.photoz.cuts,
        seed=job.config.seed,
        threads=job.threads,
    )
    files = job.output("redshifts"), job.output("distributions")
    write_estimates(prediction, *files, with_p_early=METHODS[method].soft_types)
    write_json(job.output("counts"), prediction.summary() | {"simulated": is_simulated(job, key)})
    prediction.distributions.table().write(job.output("nz"))
