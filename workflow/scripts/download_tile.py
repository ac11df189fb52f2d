import logging
from pathlib import Path

from skysieve.catalog.sdss.client import SkyServer
from skysieve.catalog.sdss.download import download_tile
from skysieve.catalog.sdss.tiles import Tile
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    request = job.setting("request")
    server = SkyServer(
        request["url"], request["queries_per_minute"], request["attempts"], Path(request["clock"])
    )
    tile = Tile(*request["edges"])
    rows = download_tile(server, request["release"], request["sample"], tile, job.output("tile"))
    logging.getLogger("skysieve.download").info(
        "Downloaded tile %s (%s): %s rows.", request["progress"], tile.name, f"{rows:,}"
    )
