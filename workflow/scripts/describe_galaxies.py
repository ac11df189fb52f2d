from skysieve.catalog.columns.rows import describe_mapping
from skysieve.catalog.files import describe_file
from skysieve.photoz.model_file import SavedModel
from skysieve.photoz.sample import choose_kind, counts_as_dereddened, gather_training, good_spectra
from skysieve.storage import write_json
from skysieve.workflow.galaxies import is_simulated, job_galaxies
from skysieve.workflow.job import logger, run_job

with run_job(globals()) as job:
    saved = {path: SavedModel.load(path) for path in job.value("model", list[str])}
    if saved:
        (inputs,) = (each.model.inputs for each in saved.values())
        catalogs, kind, corrects = job_galaxies(job, inputs.bands), inputs.kind, inputs.deredden
    else:
        catalogs, wanted = job_galaxies(job), job.photoz.magnitudes
        galaxies = gather_training(catalogs["training"])
        kind, corrects = choose_kind(galaxies, wanted), counts_as_dereddened(galaxies, wanted)
    observed = None if corrects or kind.startswith("dereddened") else kind
    described = {key: catalog.describe(observed) for key, catalog in catalogs.items()}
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
    for path, each in saved.items():
        summary["files"].append(describe_file(path))
        summary["simulated"] |= each.metrics.get("simulated", False)
    if not saved:
        selection = good_spectra(galaxies, job.photoz.cuts)
        summary |= {"read": len(galaxies), "cuts": selection.removed, "kept": selection.kept.sum()}
    write_json(job.output("summary"), summary)
