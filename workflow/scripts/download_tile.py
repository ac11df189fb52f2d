import logging
from pathlib import Path

from skysieve.catalog.archives.sdss.client import SkyServer
from skysieve.catalog.archives.sdss.download import download_tile
from skysieve.catalog.archives.sdss.tiles import Tile
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    server = SkyServer(
        job.setting("url"),
        job.setting("queries_per_minute"),
        job.setting("attempts"),
        job.setting("clock", Path),
    )
    tile = Tile(*job.setting("edges"))
    release, sample = job.setting("release"), job.setting("sample")
    rows = download_tile(server, release, sample, tile, job.output("tile"))
    logging.getLogger("skysieve.download").info(
        "Downloaded tile %s (%s): %s rows.", job.setting("progress"), tile.name, f"{rows:,}"
    )
