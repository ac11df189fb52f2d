"""Every step of `tails` in one process, in the order in which the workflow's rules run them."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from skysieve.catalog.stars import read_stars
from skysieve.config.tails import TailsSettings
from skysieve.tails.debris.prediction import predict_debris
from skysieve.tails.methods import METHODS
from skysieve.tails.reading import region_files
from skysieve.tails.results import Evidence, write_results
from skysieve.tails.scores import Sums
from skysieve.tails.scoring import gather_scores, score_region
from skysieve.tails.searching import Scored, search_target
from skysieve.tails.stream.surveying import survey_stream
from skysieve.tails.survey import survey_target
from skysieve.tails.training import train_method


def analyse_target(
    catalog: Mapping[str, Any], settings: TailsSettings, folder: Path, seed: int, threads: int = 1
) -> None:
    """Fill a `tails` folder that so far holds the regions which `catalog` describes."""
    names: Sequence[str] = list(catalog["kept"])
    regions = region_files(folder, names)
    if settings.stream:
        field, sample, prediction = survey_stream(regions, settings, seed)
    else:
        field, sample = survey_target(lambda: read_stars(regions), settings, seed)
        prediction = predict_debris(field, sample, settings, seed)
    field.save(folder / "field.npz")
    sample.save(folder / "sample.npz")
    for method in settings.methods:
        own = folder / method
        scores = region_files(own, names)
        model, response = train_method(method, sample, field, settings, seed, threads)
        model.save(own / "model.npz")
        sums, picks = Sums.empty(field.grid), [each.with_suffix(".picks.npz") for each in scores]
        for region, scored, kept in zip(regions, scores, picks, strict=True):
            part, picked = score_region(region, model, field, scored, prediction.sieve_for(method))
            sums += part
            picked.save(kept)
        sums.save(own / "sums.npz")
        gather_scores(scores, own / "stars.parquet")
        merged = Scored(regions, scores, picks, sums, field, sample, model, prediction)
        tracing, excess = search_target(merged, response, settings, seed)
        tracing.save(own / "tracing.npz")
        excess.save(own / "excess.npz")
        sky = import_module(METHODS[method].maps).significance_map(sums, excess, field, settings)
        sky.save(own / "significance.fits", catalog["simulated"])
        evidence = Evidence(catalog, regions, scores, field, sample, model, tracing)
        write_results(method, evidence, settings, own)
