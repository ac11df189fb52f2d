from skysieve.tails.response import Response
from skysieve.tails.scoring import gather_scores
from skysieve.tails.searching import search_target
from skysieve.workflow.job import run_job
from skysieve.workflow.stars import scored_inputs

with run_job(globals()) as job:
    gather_scores(job.input.scores, job.folder / "stars.parquet")
    scored, response = scored_inputs(job), Response.load(job.input.response)
    scored.sums.save(job.output("sums"))
    tracing, excess = search_target(scored, response, job.tails, job.config.seed)
    tracing.save(job.output("tracing"))
    excess.save(job.output("excess"))
