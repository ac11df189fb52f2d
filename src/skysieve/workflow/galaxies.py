"""What the scripts of `photoz` share."""

from skysieve.catalog.galaxies import GalaxyCatalog
from skysieve.photoz.catalogs import open_galaxies
from skysieve.workflow.job import Job


def job_galaxies(job: Job, bands: tuple[str, ...] = ()) -> dict[str, GalaxyCatalog]:
    """Open the catalogues that the rule declares. A simulated one is an input named as its key."""
    declared = job.value("catalogs", dict[str, list[str]])
    return {
        key: open_galaxies(key, files or job.input[key], job.photoz, bands)
        for key, files in declared.items()
    }


def is_simulated(job: Job, key: str) -> bool:
    return bool(job.input[key])
