import logging
from concurrent.futures import ThreadPoolExecutor

from skysieve.catalog.columns.rows import describe_mapping
from skysieve.catalog.files import describe_file
from skysieve.catalog.partition import StarCatalog, check_stars_remain
from skysieve.config.catalog import CutSettings, PhotometrySettings, RegionBox
from skysieve.sky.regions import Regions
from skysieve.storage import write_json
from skysieve.workflow.job import run_job

logger = logging.getLogger("skysieve.catalog")

with run_job(globals()) as job, ThreadPoolExecutor(1) as background:
    names, boxes = job.setting("names"), job.setting("tails.regions", dict[str, RegionBox] | None)
    regions = (
        Regions.from_boxes({n: boxes[n] for n in names}) if boxes else Regions.tiles(len(names))
    )
    catalog = StarCatalog.open(
        job.input.catalog,
        job.setting("tails.columns"),
        job.setting("tails.photometry", PhotometrySettings),
        job.setting("tails.cuts", CutSettings),
    )
    files = background.map(describe_file, job.input.catalog)
    summary = catalog.partition(regions, job.outputs("regions"))
    logger.info("Columns: %s.", describe_mapping(summary["mapping"]))
    check_stars_remain(summary, job.setting("cluster_ra"))
    for note in summary["notes"]:
        logger.info("%s", note)
    logger.info("Kept %s stars of %s sources.", f"{summary['stars']:,}", f"{summary['sources']:,}")
    origin = {
        "simulated": job.setting("simulated"),
        "regions": job.setting("tails.regions") or dict.fromkeys(names),
        "files": list(files),
    }
    write_json(job.output("summary"), summary | origin)
