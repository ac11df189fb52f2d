"""Building the matched filter, with its smoothing chosen by cross-validation."""

import logging
from itertools import product

import numpy as np
from scipy import ndimage

from skysieve.arrays import Floats
from skysieve.config.tails import FilterSettings
from skysieve.tails.candidates import FOLDS, Contrast, fold_of, select_contrast
from skysieve.tails.diagram import Diagram
from skysieve.tails.field import Field
from skysieve.tails.matched_filter.model import MatchedFilter
from skysieve.tails.sample import Sample

logger = logging.getLogger(__name__)

# Cells no wider than the narrowest smoothing.
_MAGNITUDE_STEP, _COLOUR_STEP = 0.05, 0.01
# Cross-validation picks among these: narrow suits a rich cluster, and wide a sparse one.
_MAGNITUDE_SIGMAS = (0.08, 0.15, 0.25, 0.4)
_COLOUR_SIGMAS = (0.01, 0.018, 0.03, 0.05)
# Added to the field's density, in contaminants per smoothing kernel, to tame its empty corners.
_FLOORS = (0.02, 0.1, 0.5)


def _smooth(counts: Floats, magnitude_sigma: float, colour_sigma: float) -> Floats:
    """Smooth (folds, magnitudes, colours + 1). The last column becomes all colours together."""
    sigmas = (0, magnitude_sigma / _MAGNITUDE_STEP, colour_sigma / _COLOUR_STEP)
    coloured = ndimage.gaussian_filter(counts[..., :-1], sigmas)
    overall = ndimage.gaussian_filter(counts.sum(axis=-1), sigmas[:2])
    return np.dstack([coloured, overall])


def train_matched_filter(
    contrast: Contrast, reference_band: str, settings: FilterSettings, seed: int
) -> MatchedFilter:
    diagram = Diagram.around(contrast.field, reference_band, _MAGNITUDE_STEP, _COLOUR_STEP)
    groups = [(fold_of(s, seed), diagram.cells(s)) for s in (contrast.candidates, contrast.field)]
    candidates, field = (
        np.stack([diagram.count(cells[folds != fold]) for fold in range(FOLDS)])
        for folds, cells in groups
    )
    member_odds, cap = contrast.member_odds, contrast.weight_cap(settings.max_weight)
    trials = []
    for sigmas in product(_MAGNITUDE_SIGMAS, _COLOUR_SIGMAS):
        contaminants = _smooth(field, *sigmas) * contrast.field_share
        members = np.maximum(_smooth(candidates, *sigmas) - contaminants, 0)
        cells_per_kernel = 2 * np.pi * sigmas[0] * sigmas[1] / (_MAGNITUDE_STEP * _COLOUR_STEP)
        for floor in _FLOORS:
            ratios = members / (contaminants + floor / cells_per_kernel) / member_odds
            table = ratios.reshape(FOLDS, -1).astype(np.float32)
            model = MatchedFilter(diagram, table, seed, contrast.circle_odds, cap)
            weights = (np.minimum(model.ratio(*group), cap) for group in groups)
            trials.append((contrast.sensitivity(*weights), sigmas, model))
    _, sigmas, best = max(trials, key=lambda trial: trial[0])
    logger.info("The matched filter is smoothed by %g mag, and by %g mag in colour.", *sigmas)
    return best


def train_on_sample(
    sample: Sample, field: Field, settings: FilterSettings, seed: int, threads: int
) -> tuple[MatchedFilter, Contrast]:
    contrast = select_contrast(sample, field, settings.max_members, settings.max_field_stars)
    return train_matched_filter(contrast, sample.near.reference_band, settings, seed), contrast
