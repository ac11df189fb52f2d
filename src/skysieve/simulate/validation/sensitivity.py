"""How much of the attainable signal-to-noise each method reaches."""

from collections.abc import Callable

import numpy as np

from skysieve.arrays import Floats
from skysieve.config.tails import FilterSettings, LikelihoodRatioSettings, SampleSettings
from skysieve.simulate.populations import FIELD, M13, PAL5
from skysieve.simulate.stars.photometry import Population
from skysieve.simulate.validation.mocks import as_stars, mock_stars, survey
from skysieve.tails.candidates import select_contrast
from skysieve.tails.likelihood_ratio.training import train_likelihood_ratio
from skysieve.tails.matched_filter.training import train_matched_filter
from skysieve.tails.paper.training import train_zou
from skysieve.tails.scores import Model

POPULATIONS = {"Pal 5": PAL5, "M13": M13}
# Uncapped, the limit is ruled by a few stars where the model has no field at all.
_LIMIT_CAP = 60


def _signal_to_noise(on_stream: Floats, on_field: Floats) -> float:
    return float(np.mean(on_stream, dtype=float) / np.sqrt(np.mean(on_field**2, dtype=float)))


def shares_of_limit(population_name: str, seed: int) -> dict[str, float]:
    """Train every method on one mock field, and judge it on fresh stars."""
    population = POPULATIONS[population_name]
    rng = np.random.default_rng([seed, 1])
    stars = mock_stars(rng, (3.6, 3.6), population=population, decoy=False)
    field, sample = survey(stars, seed, radii=SampleSettings(candidate_radius_deg=0.13))
    contrast = select_contrast(sample, field)
    models: dict[str, Model] = {
        "likelihood-ratio": train_likelihood_ratio(
            contrast, field.projection, "r", LikelihoodRatioSettings(), seed
        ),
        "matched-filter": train_matched_filter(contrast, "r", FilterSettings(), seed),
        "paper": train_zou(sample, field, seed=seed),
    }
    share = judge(population, rng)
    return {method: share(model) for method, model in models.items()}


def judge(population: Population, rng: np.random.Generator) -> Callable[[Model], float]:
    """Draw fresh stars, and return what gives a model's share of the limit on them."""
    fresh = [population.sample(30_000, rng), FIELD.sample(300_000, rng)]
    ratios = (np.exp(population.log_density(mags) - FIELD.log_density(mags)) for mags in fresh)
    limit = _signal_to_noise(*(np.minimum(ratio, _LIMIT_CAP) for ratio in ratios))
    far = [as_stars(mags, *rng.uniform(30, 40, (2, len(mags)))) for mags in fresh]
    return lambda model: _signal_to_noise(*(model.score(each).weight for each in far)) / limit
