"""How often the intervals of a simulated cluster's structure hold the truth.

usage: python -m benchmarks.king_recovery [SEEDS [FIRST_SEED [METHOD ...]]]

Each METHOD is trained on the simulated survey. With none, the quick fields of the tests are used.
"""

import sys

import numpy as np

from skysieve.config.simulation import SimulatedStars
from skysieve.config.tails import Cluster, TailsSettings
from skysieve.simulate.selection import point_sources
from skysieve.simulate.stars.clusters import PAL5_CLUSTER
from skysieve.simulate.survey import Survey
from skysieve.tails.king import measure_king
from skysieve.tails.king_result import Measured
from skysieve.tails.membership import Membership
from skysieve.tails.methods import METHODS
from skysieve.tails.survey import survey_target
from skysieve.tails.tail import Tracing
from skysieve.tails.training import train_method
from tests.structure_fields import CASES, every_measurement, true_structure

BOX = SimulatedStars(simulate="pal5", ra=(227.7, 230.3), dec=(-1.4, 1.2))


def measure_survey(method: str, seed: int) -> dict[str, Measured]:
    survey = Survey(BOX, seed)
    stars = point_sources(survey.tables()[0])[0]
    settings = TailsSettings(catalog=BOX, cluster=Cluster(**vars(survey.projection)))
    field, sample = survey_target(lambda: [stars], settings, seed)
    model, response = train_method(method, sample, field, settings, seed, 1)
    untraced = Tracing((), response, 1, 1, 1)  # The box is too small to trace the tails in.
    _, near = Membership.fit(sample, model, field, untraced, False)
    counted = getattr(settings.king, METHODS[method].king_settings.removeprefix("king."))
    king = measure_king(sample.near, near.scores, field, counted, None, near.membership)
    return every_measurement(king)


def summary(found: list[Measured], truth: float) -> str:
    values = [(each.value, each.error, *each.interval) for each in found if each.interval]
    limits = [each for each in found if not each.interval]
    wrong = sum(
        not (each.lower_limit or -np.inf) <= truth <= (each.upper_limit or np.inf)
        for each in limits
    )
    text = f"truth {truth:.3g}; {len(limits)} without a value, {wrong} with a wrong limit"
    if len(values) < 2:
        return text
    value, error, low, high = np.transpose(values)
    within = np.sum((low < truth) & (truth < high))
    return (
        f"{text}; median {np.median(value):.3g}, scatter {value.std(ddof=1):.2g}, stated error "
        f"{np.median(error):.2g}, truth within {within} of {len(value)}"
    )


def main(count: str = "100", first: str = "0", *methods: str) -> None:
    seeds = range(int(first), int(first) + int(count))
    for name in methods or CASES:
        case = None if methods else CASES[name]
        results = [case.measure(seed) if case else measure_survey(name, seed) for seed in seeds]
        print(name)
        for key, truth in true_structure(case.cluster if case else PAL5_CLUSTER).items():
            print(f"  {key}: {summary([each[key] for each in results], truth)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
