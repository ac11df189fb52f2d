from skysieve.tails.field import Field
from skysieve.tails.response import Response
from skysieve.tails.sample import Sample
from skysieve.tails.scores import Sums, load_model
from skysieve.tails.scoring import gather_scores
from skysieve.tails.second_pass import second_pass, weighted_regions
from skysieve.tails.tracing.injection import trace_or_set_limit
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    gather_scores(job.input.scores, job.folder / "stars.parquet")
    sums = Sums.merged(job.input.sums)
    sums.save(job.output("sums"))
    field, response = Field.load(job.input.field), Response.load(job.input.response)
    tracing, excess = trace_or_set_limit(sums, field, response, job.tails.tracing, job.config.seed)
    model, sample = load_model(job.wildcards.method, job.input.model), Sample.load(job.input.sample)
    weighted = weighted_regions(job.input.regions, job.input.scores)
    tracing = second_pass(tracing, model, sample, field, weighted, job.tails, excess)
    tracing.save(job.output("tracing"))
    excess.save(job.output("excess"))
