from skysieve.config.king import KingFitSettings, LikelihoodKingSettings, PaperKingSettings
from skysieve.tails.field import Field
from skysieve.tails.king import measure_king
from skysieve.tails.sample import Sample
from skysieve.tails.scores import load_model
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    stars = Sample.load(job.input.sample).near
    scores = load_model(job.wildcards.method, job.input.model).score(stars)
    method = (
        job.setting("tails.king.paper", PaperKingSettings)
        if job.wildcards.method == "paper"
        else job.setting("tails.king.likelihood", LikelihoodKingSettings)
    )
    settings = job.setting("tails.king.fit", KingFitSettings)
    king = measure_king(stars, scores, Field.load(job.input.field), method, settings)
    king.save(job.output("king"))
