from skysieve.catalog.columns.rows import describe_mapping
from skysieve.catalog.files import describe_file
from skysieve.photoz.model_file import SavedModel
from skysieve.photoz.sample import gather_training, good_spectra
from skysieve.storage import write_json
from skysieve.workflow.galaxies import is_simulated, job_galaxies
from skysieve.workflow.job import logger, run_job

with run_job(globals()) as job:
    catalogs = job_galaxies(job)
    described = {key: catalog.describe() for key, catalog in catalogs.items()}
    for key, description in described.items():
        for note in (
            f"Columns: {describe_mapping(description['mapping'])}.",
            *description["notes"],
        ):
            logger.info("photoz.%s: %s", key, note)
    summary = {
        **next(iter(described.values())),
        "files": [file for description in described.values() for file in description["files"]],
        "predict": described.get("predict"),
        "simulated": any(is_simulated(job, key) for key in catalogs),
        "cuts": {},
    }
    for path in job.value("model", list[str]):
        summary["files"].append(describe_file(path))
        summary["simulated"] |= SavedModel.load(path).metrics.get("simulated", False)
    if "training" in catalogs:
        galaxies = gather_training(catalogs["training"])
        selection = good_spectra(galaxies, job.photoz.cuts)
        summary |= {"read": len(galaxies), "cuts": selection.removed, "kept": selection.kept.sum()}
    write_json(job.output("summary"), summary)
