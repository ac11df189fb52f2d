"""Recovers the simulated cluster's King radii over many seeds, through each trained method.

python benchmarks/king_recovery.py [SEEDS]
"""

import sys
from collections.abc import Iterator

import numpy as np

from skysieve.config.king import LikelihoodKingSettings, PaperKingSettings
from skysieve.config.simulation import SimulatedStars
from skysieve.config.tails import Cluster, FilterSettings, LikelihoodRatioSettings
from skysieve.simulate.selection import point_sources
from skysieve.simulate.stars.clusters import PAL5_CLUSTER
from skysieve.simulate.survey import Survey
from skysieve.tails.candidates import select_contrast
from skysieve.tails.king import measure_king
from skysieve.tails.king_result import KingResult, Radius
from skysieve.tails.likelihood_ratio.training import train_likelihood_ratio
from skysieve.tails.matched_filter.training import train_matched_filter
from skysieve.tails.paper.training import train_zou
from skysieve.tails.sample import draw_sample
from skysieve.tails.survey import survey_field

BOX = SimulatedStars(simulate="pal5", ra=(227.7, 230.3), dec=(-1.4, 1.2))


def fits(seed: int) -> Iterator[tuple[str, KingResult]]:
    survey = Survey(BOX, seed)
    stars = point_sources(survey.tables()[0])[0]
    field = survey_field(lambda: [stars], Cluster(**vars(survey.projection)))
    sample = draw_sample([stars], field, seed)
    contrast = select_contrast(sample, field)
    models = {
        "likelihood-ratio": train_likelihood_ratio(
            contrast, field.projection, "r", LikelihoodRatioSettings(), seed
        ),
        "matched-filter": train_matched_filter(contrast, "r", FilterSettings(), seed),
        "paper": train_zou(sample, field, seed=seed),
    }
    for method, model in models.items():
        settings = PaperKingSettings() if method == "paper" else LikelihoodKingSettings()
        yield method, measure_king(sample.near, model.score(sample.near), field, settings)


def summary(radii: list[Radius], truth: float) -> str:
    rows = [(each.value, each.error, *each.interval) for each in radii if each.interval]
    value, error, low, high = np.transpose(rows)
    return (
        f"truth {truth}, median {np.median(value):.2f}, scatter {value.std(ddof=1):.2f}, "
        f"stated error {np.median(error):.2f}, measured in {len(rows)} of {len(radii)}, "
        f"interval holds the truth in {np.sum((low < truth) & (truth < high))}"
    )


def main(seeds: int = 30) -> None:
    results = [dict(fits(seed)) for seed in range(seeds)]
    for method in results[0]:
        for radius in ("core", "tidal"):
            radii = [getattr(each[method], radius) for each in results]
            truth = getattr(PAL5_CLUSTER, f"{radius}_radius_arcmin")
            print(f"{method}, {radius} radius: {summary(radii, truth)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
