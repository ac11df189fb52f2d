from skysieve.sky.images import write_sky_image
from skysieve.storage import read_json
from skysieve.tails.field import Field
from skysieve.tails.tracing.excess import Excess
from skysieve.workflow.job import logger, run_job

with run_job(globals()) as job:
    excess = Excess.load(job.input.excess)
    arcmin = job.setting("tails.smoothing_arcmin")
    arcmin = arcmin or 60 * Field.load(job.input.field).usual_smoothing_deg
    logger.info("The %s map is smoothed by %.3g arcmin.", job.wildcards.method, arcmin)
    write_sky_image(
        job.output("significance"),
        excess.grid,
        excess.significance(arcmin / 60),
        unit="",
        simulated=read_json(job.input.catalog)["simulated"],
        quantity=f"significance in sigma, smoothed by {arcmin:.3g} arcmin",
    )
