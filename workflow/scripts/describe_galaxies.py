from skysieve.catalog.files import describe_file
from skysieve.config.photoz import GalaxyCuts
from skysieve.photoz.model_file import SavedModel
from skysieve.photoz.sample import gather_training, good_spectra
from skysieve.storage import write_json
from skysieve.workflow.galaxy_jobs import open_galaxies, tell
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    readings = job.setting("catalogs")
    catalogs = {label: open_galaxies(reading) for label, reading in readings.items()}
    described = {label: catalog.describe() for label, catalog in catalogs.items()}
    for label, description in described.items():
        columns = ", ".join(f"{role} = {name}" for role, name in description["mapping"].items())
        tell(f"photoz.{label}", [f"Columns: {columns}.", *description["notes"]])
    summary = {
        **next(iter(described.values())),
        "files": [file for description in described.values() for file in description["files"]],
        "predict": described.get("predict"),
        "simulated": any(reading["simulated"] for reading in readings.values()),
        "cuts": {},
    }
    for path in job.input.model:
        summary["files"].append(describe_file(path))
        summary["simulated"] |= SavedModel.load(path).metrics.get("simulated", False)
    if "training" in catalogs:
        galaxies = gather_training(catalogs["training"])
        selection = good_spectra(galaxies, job.setting("photoz.cuts", GalaxyCuts))
        summary |= {"read": len(galaxies), "cuts": selection.removed, "kept": selection.kept.sum()}
    write_json(job.output("summary"), summary)
