"""Teaching a trained model with the stars of the tails that it found."""

from dataclasses import replace

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.catalog.stars import Stars
from skysieve.tails.candidates import Contrast, fold_of
from skysieve.tails.likelihood_ratio.correction import Correction
from skysieve.tails.likelihood_ratio.model import LikelihoodRatio

# No star's place makes it a member for certain.
_SUREST = 0.99


def teach_with_tails(
    model: LikelihoodRatio,
    contrast: Contrast,
    tail_stars: Stars,
    membership: Floats,
    weights: Floats | None = None,
) -> LikelihoodRatio:
    """Return a model that the tails have taught too. No star's score depends on its own label.

    `membership` is each star's chance from its place, and from its motion if it has one, but not
    from its photometry, or the model would hear its own opinion back. Give every star along the
    tails, likely or not. Those with a membership of 0 join the field. `weights` are the untaught
    model's for these stars, if they are at hand.
    """
    model = replace(model, lesson=None)
    new = ~_among(tail_stars, contrast.candidates)
    if not (model.band_sets and membership[new].any()):
        return model
    weights = model.score(tail_stars).weight if weights is None else weights
    field = contrast.field[~_among(contrast.field, tail_stars)]
    stars = Stars.concatenate([tail_stars[new], field])
    ratio = np.r_[weights[new], model.score(field).weight]
    chances = np.r_[np.minimum(membership[new], _SUREST), np.zeros(len(field))]
    bands, folds = model.band_sets[0].bands, fold_of(stars, model.seed)
    # The model already follows the candidates. To fit them again would count their noise twice.
    lesson = Correction.fit(stars, bands, ratio, chances, folds, agreeing=contrast.members)
    return replace(model, lesson=lesson)


def _among(stars: Stars, others: Stars) -> Bools:
    found = np.isin(stars.ra, others.ra)
    rows = np.flatnonzero(found)
    found[rows] = np.isin(stars.ra[rows] + 1j * stars.dec[rows], others.ra + 1j * others.dec)
    return found
