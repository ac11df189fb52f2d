"""The paper's method on a small simulated field, through the library."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from skysieve.catalog.stars import Stars
from skysieve.config.simulation import SimulatedStars
from skysieve.config.tails import Cluster
from skysieve.config.zou2009 import ContourSettings, MapSettings
from skysieve.simulate.selection import point_sources
from skysieve.simulate.survey import Survey
from skysieve.tails.field import Field
from skysieve.tails.paper.contours import outline_tails
from skysieve.tails.paper.maps import smooth_map
from skysieve.tails.paper.training import train_zou
from skysieve.tails.sample import Sample, draw_sample
from skysieve.tails.scoring import sum_scores
from skysieve.tails.survey import survey_field


@dataclass(frozen=True)
class SimulatedField:
    survey: Survey
    stars: Stars
    components: np.ndarray
    field: Field
    sample: Sample


def simulated_field(seed=0, tail_strength=1.0):
    return _simulated_field(seed, tail_strength)


@cache
def _simulated_field(seed, tail_strength):
    box = {"ra": (225, 235), "dec": (-3, 4)}
    survey = Survey(SimulatedStars(simulate="pal5", tail_strength=tail_strength, **box), seed)
    catalog, components = survey.tables()
    stars, passes = point_sources(catalog)
    field = survey_field(lambda: [stars], Cluster(ra=229.022, dec=-0.112))
    kinds = np.asarray(components["component"].cast("string"))[passes]
    return SimulatedField(survey, stars, kinds, field, draw_sample([stars], field, seed))


def paper_run(seed=0, tail_strength=1.0):
    """Return the model, the stars' scores, the map and its outline."""
    return _paper_run(seed, tail_strength)


@cache
def _paper_run(seed, tail_strength):
    made = simulated_field(seed, tail_strength)
    model = train_zou(made.sample, made.field, seed=seed)
    scores = model.score(made.stars)
    sky = smooth_map(sum_scores(made.stars, scores, made.field), made.field, MapSettings())
    return model, scores, sky, outline_tails(sky, made.field, ContourSettings())
