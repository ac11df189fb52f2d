import pyarrow as pa

from skysieve.photoz.evaluation import HeldOut
from skysieve.photoz.output.redshifts import write_estimates
from skysieve.storage import write_json
from skysieve.workflow.galaxy_jobs import open_galaxies
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    reading = job.setting("catalog")
    ids = pa.concat_arrays([batch.id for batch in open_galaxies(reading)])
    counts = write_estimates(
        [(ids, HeldOut.load(job.input.held_out).estimates)],
        job.output("redshifts"),
        job.output("distributions"),
        with_p_early=job.wildcards.method == "mixture",
    )
    write_json(job.output("counts"), counts | {"of": "training", "simulated": reading["simulated"]})
