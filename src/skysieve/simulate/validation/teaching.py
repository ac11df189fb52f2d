"""What the second pass gains, for tails like their cluster and for fainter ones."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from skysieve.config.tails import LikelihoodRatioSettings, SampleSettings, TracingSettings
from skysieve.simulate.populations import M13
from skysieve.simulate.stars.photometry import R_RANGE, Population
from skysieve.simulate.validation.mocks import mock_stars, survey
from skysieve.simulate.validation.searches import Scale, random_tails
from skysieve.simulate.validation.sensitivity import POPULATIONS, judge
from skysieve.tails.candidates import select_contrast
from skysieve.tails.likelihood_ratio.training import train_likelihood_ratio
from skysieve.tails.response import Response
from skysieve.tails.scoring import sum_scores
from skysieve.tails.second_pass import measure_again
from skysieve.tails.tracing import trace

# No setting was chosen on the last.
TAUGHT_POPULATIONS = POPULATIONS | {"M13, farther": M13.farther(1.2)}
_TILTS_PER_MAG = {"alike": 0.0, "fainter": 0.5}
_SCALE = Scale((11.0, 4.0))


def richer_in_faint_stars(population: Population, tilt_per_mag: float) -> Population:
    return population.reweighted(lambda r: np.exp(tilt_per_mag * (r - R_RANGE[1])))


def both_passes(population_name: str, seed: int) -> Iterator[dict[str, Any]]:
    """Yield each pass's share of the limit, and its densities over the truth, for each tilt."""
    population, model = TAUGHT_POPULATIONS[population_name], None
    for kind, tilt in _TILTS_PER_MAG.items():
        # The same seed gives the same cluster, so one training serves both kinds of tail.
        rng = np.random.default_rng([seed, 5, list(TAUGHT_POPULATIONS).index(population_name)])
        truths, lost = random_tails(rng, _SCALE), richer_in_faint_stars(population, tilt)
        stars = mock_stars(
            rng, _SCALE.size_deg, truths, population, decoy=False, tail_population=lost
        )
        field, sample = survey(stars, seed, radii=SampleSettings(candidate_radius_deg=0.13))
        contrast = select_contrast(sample, field)
        model = model or train_likelihood_ratio(
            contrast, field.projection, "r", LikelihoodRatioSettings(), seed
        )
        scores, response = model.score(stars), Response.measure(model, contrast)
        sums, weighted = sum_scores(stars, scores, field), [(stars, scores.weight)]
        first, excess = trace(sums, field, response, TracingSettings(), seed)
        second = first
        if first.tails:
            second = measure_again(first, model, contrast, field, weighted.copy, excess)
        taught = replace(model, lesson=second.population.lesson) if second.population else model
        share = judge(lost, rng)
        # The first true tail runs east, and the second west.
        true = [truths[tail.position_angle_deg > 180].stars_per_deg[0] for tail in first.tails]
        yield {
            "population": population_name,
            "tails": kind,
            "shares": [share(model), share(taught)],
            "density_ratios": [
                [
                    tail.linear_density.value / each
                    for tail, each in zip(found.tails, true, strict=True)
                ]
                for found in (first, second)
            ],
        }
