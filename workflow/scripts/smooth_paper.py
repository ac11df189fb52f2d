from skysieve.config.zou2009 import MapSettings
from skysieve.sky.images import write_sky_image
from skysieve.storage import read_json
from skysieve.tails.field import Field
from skysieve.tails.paper.maps import smooth_map
from skysieve.tails.scores import Sums
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    sky = smooth_map(
        Sums.load(job.input.sums),
        Field.load(job.input.field),
        job.setting("tails.paper.map", MapSettings),
        job.setting("tails.smoothing_arcmin"),
    )
    sky.save(job.output("map"))
    simulated = read_json(job.input.catalog)["simulated"]
    quantity = "standard deviations above the background"
    write_sky_image(job.output("significance"), sky.grid, sky.significance, "", simulated, quantity)
