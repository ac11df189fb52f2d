"""The search on fields without tails, and its measurements of tails with known truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from skysieve.catalog.stars import Stars
from skysieve.config.tails import Cluster, LikelihoodRatioSettings, TracingSettings
from skysieve.simulate.stars.clusters import TrueTail, even_tail
from skysieve.simulate.validation.mocks import CENTRE, FIELD_PER_DEG2, mock_stars, survey
from skysieve.sky.track import Track
from skysieve.tails.candidates import select_contrast
from skysieve.tails.field import Field
from skysieve.tails.likelihood_ratio.model import LikelihoodRatio
from skysieve.tails.likelihood_ratio.training import train_likelihood_ratio
from skysieve.tails.response import Response
from skysieve.tails.scores import Model
from skysieve.tails.scoring import sum_scores
from skysieve.tails.second_pass import measure_again
from skysieve.tails.tail import Estimate, Tail, Tracing
from skysieve.tails.tracing import trace
from skysieve.tails.tracing.excess import Excess
from skysieve.tails.tracing.injection import lies_along


@dataclass(frozen=True)
class Scale:
    """The size of the mock fields. The tails' contrast against the noise is the same at any."""

    size_deg: tuple[float, float] = (14.0, 6.0)
    field_per_deg2: float = FIELD_PER_DEG2


def train_on_a_mock(
    seed: int, scale: Scale, settings: LikelihoodRatioSettings | None = None
) -> Model:
    """Train once, on a field of its own, for a run of searches."""
    rng = np.random.default_rng([seed, 2])
    field, sample = survey(mock_stars(rng, (4, 4), field_per_deg2=scale.field_per_deg2), seed)
    contrast = select_contrast(sample, field)
    return train_likelihood_ratio(
        contrast, field.projection, "r", settings or LikelihoodRatioSettings(), seed
    )


def search_mock(
    stars: Stars, model: Model, seed: int, centre: Cluster = CENTRE
) -> tuple[Tracing, Excess, Field]:
    field, sample = survey(stars, seed, centre)
    contrast, scores = select_contrast(sample, field, max_field_stars=20_000), model.score(stars)
    response = Response.measure(model, contrast)
    tracing, excess = trace(
        sum_scores(stars, scores, field), field, response, TracingSettings(), seed
    )
    if tracing.tails and isinstance(model, LikelihoodRatio):
        weighted = [(stars, scores.weight)]
        tracing = measure_again(tracing, model, contrast, field, lambda: weighted, excess)
    return tracing, excess, field


def tail_free_fields(model: Model, seeds: Sequence[int], scale: Scale) -> Iterator[dict[str, Any]]:
    for seed in seeds:
        rng = np.random.default_rng([seed, 3])
        stars = mock_stars(rng, scale.size_deg, field_per_deg2=scale.field_per_deg2)
        tracing, excess, field = search_mock(stars, model, seed)
        away = field.grid.radii_deg() > 1
        smoothing = field.usual_smoothing_deg
        yield {
            "tails": len(tracing.tails),
            "scatter": np.nanstd(excess.significance(smoothing)[away]),
            "shot_noise_scatter": np.nanstd(excess.shot_noise_map(smoothing)[away]),
        }


def random_tails(rng: np.random.Generator, scale: Scale) -> list[TrueTail]:
    """Two opposite, curved, even tails, about as dense as Pal 5's or up to twice that."""
    angle, longest = rng.uniform(75, 105), 0.43 * scale.size_deg[0]
    return [
        even_tail(
            Track.arc(angle + turn, rng.uniform(longest / 2, longest), rng.normal(0, 0.03)),
            per_deg=rng.uniform(160, 320) * np.sqrt(scale.field_per_deg2 / FIELD_PER_DEG2),
            width_deg=rng.uniform(0.08, 0.2),
        )
        for turn in (0, 180)
    ]


def _pull(estimate: Estimate, truth: float) -> float:
    return (estimate.value - truth) / estimate.error


def _against_truth(tail: Tail, truth: TrueTail) -> dict[str, Any]:
    width, per_deg = truth.width_deg[0], truth.stars_per_deg[0]
    bins = [each for each in tail.bins if each.distance_deg < truth.track.length_deg]
    places = tail.track.at(np.array([each.distance_deg for each in bins]))
    offsets = truth.track.coordinates(*places, 1)[1]
    return {
        "length_ratio": tail.track.length_deg / truth.track.length_deg,
        "width_pull": _pull(tail.width_deg, width),
        "density_pull": _pull(tail.linear_density, per_deg),
        "bin_width_pulls": sorted({_pull(each.width_deg, width) for each in bins}),
        "bin_density_pulls": [_pull(each.linear_density, per_deg) for each in bins],
        "bin_position_pulls": offsets / [each.position_error_deg for each in bins],
        "has_clump": any(each.kind == "clump" for each in tail.features),
        "has_gap": any(each.kind == "gap" for each in tail.features),
    }


def recovered_tails(
    model: Model, seeds: Sequence[int], scale: Scale
) -> Iterator[dict[str, Any] | None]:
    """Yield each true tail's measurements against the truth, or None if it was missed."""
    for seed in seeds:
        rng = np.random.default_rng([seed, 4])
        truths = random_tails(rng, scale)
        stars = mock_stars(
            rng, scale.size_deg, truths, field_per_deg2=scale.field_per_deg2, decoy=False
        )
        tails = search_mock(stars, model, seed)[0].tails
        for truth in truths:
            matches = [
                each for each in tails if lies_along(each.track, truth.track, truth.width_deg[0])
            ]
            yield _against_truth(matches[0], truth) if matches else None


def pooled(results: Sequence[dict[str, Any] | None], key: str) -> Any:
    """Return one quantity of all the results, as finite values."""
    values = np.hstack([np.array(each[key], float) for each in results if each])
    return values[np.isfinite(values)]


def recovery_summary(recoveries: Sequence[dict[str, Any] | None]) -> dict[str, float]:
    found = [each for each in recoveries if each]
    pulls = [key for key in found[0] if "pull" in key]
    length_errors = np.abs(pooled(found, "length_ratio") - 1)
    return {
        "tails": len(recoveries),
        "found": len(found),
        "median_length_error": float(np.median(length_errors)),
        "lengths_within_10_percent": np.mean(length_errors < 0.1),
        **{
            f"{key.split('_pull')[0]}_coverage": np.mean(np.abs(pooled(found, key)) < 1)
            for key in pulls
        },
        "false_clump_rate": pooled(found, "has_clump").mean(),
        "false_gap_rate": pooled(found, "has_gap").mean(),
    }


def null_summary(nulls: Sequence[dict[str, Any]]) -> dict[str, float]:
    return {
        "fields": len(nulls),
        "false_detections": sum(each["tails"] > 0 for each in nulls),
        "scatter": pooled(nulls, "scatter").mean(),
        "scatter_between_fields": pooled(nulls, "scatter").std(),
        "shot_noise_scatter": pooled(nulls, "shot_noise_scatter").mean(),
    }
