"""Training networks to tell cluster candidates from field stars, contamination allowed for."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.stars import Stars
from skysieve.config.tails import LikelihoodRatioSettings
from skysieve.network.ensemble import Ensemble, side_by_side
from skysieve.network.inputs import Scaling
from skysieve.network.losses import CrossEntropy, sigmoid, softplus
from skysieve.network.perceptron import Architecture, Perceptron
from skysieve.network.trainer import Examples, Schedule, train
from skysieve.sky.draws import position_draws
from skysieve.sky.projection import Projection
from skysieve.tails.candidates import FOLDS, LEAST_MEMBERS, Contrast, fold_of, select_contrast
from skysieve.tails.field import Field
from skysieve.tails.likelihood_ratio.correction import Correction
from skysieve.tails.likelihood_ratio.inputs import Ridge, has_bands, photometry
from skysieve.tails.likelihood_ratio.model import (
    BandSet,
    Committee,
    LikelihoodRatio,
    TrainingArea,
)
from skysieve.tails.sample import Sample

logger = logging.getLogger(__name__)

# Each set of bands costs a training of its own, so rare ones fall back on fewer bands.
_MOST_BAND_SETS = 5
_LEAST_BAND_SET_SHARE = 0.005
# Candidates with all of a set's bands: six to a fold.
_LEAST_STARS = 30
# Training time grows with the rows, so each network sees a weighted draw of the field.
_FIELD_ROWS = 14_000
# Networks to a fold, and epochs. With few field stars their noise, not the networks', is the limit.
_USUAL_EFFORT, _SMALL_EFFORT, _SMALL_FIELD_STARS = (3, 40), (1, 25), 10_000
# The pilot only ranks stars roughly, so it need not converge.
_PILOT_EPOCHS = 15
_CURVATURE_BLOCKS = 5  # The few candidates carry most of the curvature.
# Brings the offsets from the ridge to about the size of the other scaled inputs.
_OFFSET_SCALE = 0.7
# Inputs are scaled to the candidates' quartiles, but not finer than a survey's calibration.
_LEAST_SPREAD_MAG = 0.01


@dataclass(frozen=True)
class ContaminatedCrossEntropy:
    """Cross-entropy of candidate against field, where the output is the log density ratio L.

    Candidates are field stars plus members, so their density is (1 + member_odds * L) times the
    contaminants'. Building that in subtracts the contamination and keeps L positive.
    """

    member_odds: float
    field_share: float

    def _log_odds(self, outputs: Floats) -> tuple[Floats, Floats]:
        excess = outputs + float(np.log(self.member_odds))
        return softplus(excess) + float(np.log(self.field_share)), sigmoid(excess)

    def values(self, outputs: Floats, targets: Floats) -> Floats:
        return CrossEntropy().values(self._log_odds(outputs)[0], targets)

    def linearise(self, outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
        log_odds, slope = self._log_odds(outputs)
        direction, residual = CrossEntropy().linearise(log_odds, targets)
        return direction * slope, residual


def choose_band_sets(contrast: Contrast, reference_band: str) -> list[tuple[str, ...]]:
    """Return the commonest sets of measured bands, fullest first, then the reference band."""
    bands = contrast.field.bands
    codes = np.isfinite(contrast.field.mags) @ (1 << np.arange(len(bands)))
    patterns, counts = np.unique(codes, return_counts=True)
    common = np.argsort(-counts, kind="stable")[:_MOST_BAND_SETS]
    chosen = [
        tuple(band for bit, band in enumerate(bands) if pattern >> bit & 1)
        for pattern in patterns[common[counts[common] >= _LEAST_BAND_SET_SHARE * len(codes)]]
    ]
    # The bands that nearly every star has catch most of the rarer patterns.
    usual = np.isfinite(contrast.field.mags).mean(axis=0) > 0.99
    chosen.append(tuple(band for band, common in zip(bands, usual, strict=True) if common))
    learnable = [
        each
        for each in chosen
        if reference_band in each and has_bands(contrast.candidates, each).sum() >= _LEAST_STARS
    ]
    return sorted(dict.fromkeys([*learnable, (reference_band,)]), key=len, reverse=True)


def train_on_sample(
    sample: Sample, field: Field, settings: LikelihoodRatioSettings, seed: int, threads: int
) -> tuple[LikelihoodRatio, Contrast]:
    # Astrometry finds members without the networks' help.
    least = LEAST_MEMBERS if sample.picked is None else 0
    contrast = select_contrast(sample, field, settings.max_members, settings.max_field_stars, least)
    band = sample.near.reference_band
    model = train_likelihood_ratio(contrast, field.projection, band, settings, seed, threads)
    return model, contrast


def train_likelihood_ratio(
    contrast: Contrast,
    centre: Projection,
    reference_band: str,
    settings: LikelihoodRatioSettings,
    seed: int,
    threads: int = 1,
) -> LikelihoodRatio:
    networks, epochs = _SMALL_EFFORT if len(contrast.field) < _SMALL_FIELD_STARS else _USUAL_EFFORT
    # Beside kernels and motions, three networks to a fold gained under 0.003 in F1 over one.
    networks = 1 if contrast.unpicked_odds else networks
    networks, epochs = settings.networks_per_fold or networks, settings.epochs or epochs
    band_sets = []
    waiting = np.ones(len(contrast.field), bool)
    learnable = min(contrast.members, len(contrast.field)) >= LEAST_MEMBERS
    if not learnable:
        logger.info("There are too few stars to train networks on, so photometry is not used.")
    for bands in choose_band_sets(contrast, reference_band) if learnable else ():
        served = waiting & has_bands(contrast.field, bands)
        waiting &= ~served
        logger.info("Training on %s, for %.1f%% of stars.", " ".join(bands), 100 * served.mean())
        # Averaging several networks is worth its time only for bands that many stars have.
        effort = networks if served.mean() > 0.15 else 1, epochs
        band_sets.append(
            _train_band_set(contrast, bands, reference_band, settings, effort, seed, threads)
        )
    field, candidates = contrast.field, contrast.candidates
    margin_deg = 1e-4
    area = TrainingArea(
        centre.ra,
        centre.dec,
        float(centre.distance_deg(candidates.ra, candidates.dec).max()) + margin_deg,
        float(centre.distance_deg(field.ra, field.dec).max()) + margin_deg,
        float(position_draws(field.ra, field.dec, seed, "sample").max()),
    )
    cap = contrast.weight_cap(settings.max_weight)
    model = LikelihoodRatio(tuple(band_sets), area, seed, contrast.circle_odds, cap)
    # Where motion picks the members, it does the fine sorting.
    if not band_sets or contrast.unpicked_odds:
        return model
    stars = Stars.concatenate([candidates, field])
    chances = np.repeat([contrast.members / len(candidates), 0], [len(candidates), len(field)])
    ratio, folds = model.score(stars).weight, fold_of(stars, seed)
    return replace(
        model, correction=Correction.fit(stars, band_sets[0].bands, ratio, chances, folds)
    )


def _train_band_set(
    contrast: Contrast,
    bands: tuple[str, ...],
    reference_band: str,
    settings: LikelihoodRatioSettings,
    effort: tuple[int, int],
    seed: int,
    threads: int,
) -> BandSet:
    networks_per_fold, most_epochs = effort
    groups = [stars[has_bands(stars, bands)] for stars in (contrast.candidates, contrast.field)]
    stars = Stars.concatenate(groups)
    is_candidate = np.arange(len(stars)) < len(groups[0])
    values = photometry(stars, bands, reference_band)
    limits = np.quantile(values, [1e-4, 1 - 1e-4], axis=1, keepdims=True).astype(np.float32)
    values = np.clip(values, *limits)
    folds = fold_of(stars, seed)
    member_odds = contrast.member_odds
    loss = ContaminatedCrossEntropy(member_odds, contrast.field_share)
    rarity = _rarity(Scaling.by_quartiles(values[:, is_candidate].T, _LEAST_SPREAD_MAG)(values.T))

    def fit_fold(fold: int) -> Committee:
        rng = np.random.default_rng([seed, fold, len(bands)])
        usable = folds != fold
        field = usable & ~is_candidate

        def fit(inputs: Floats, interest: Floats, epochs: int, rows: int) -> Perceptron:
            """Train on the candidates, and on field stars drawn by `interest` and reweighted."""
            chance = np.where(
                is_candidate, 1, np.minimum(interest * rows / interest[field].sum(), 1)
            )
            drawn = usable & (rng.random(len(stars)) < chance)
            weights = 1 / chance[drawn]
            examples = Examples(inputs[drawn], is_candidate[drawn].astype(float), weights)
            # Weight decay alone limits the fit. Early stopping would tune on the held-out fold.
            decay = settings.weight_decay / float(weights.sum())
            schedule = Schedule(epochs, weight_decay=decay, curvature_blocks=_CURVATURE_BLOCKS)
            architecture = Architecture((inputs.shape[1], *settings.hidden_layers, 1))
            return train(
                Perceptron.random(architecture, rng), loss, examples, None, schedule
            ).network

        # A pilot says which candidates trace the ridge, and which field stars lie near it.
        taught = usable & is_candidate
        scaling = Scaling.by_quartiles(values[:, taught].T, _LEAST_SPREAD_MAG)
        pilot = fit(scaling(values.T), 1 + rarity, _PILOT_EPOCHS, _FIELD_ROWS // 2)
        log_ratio = Ensemble(scaling, (pilot,)).outputs(values.T)[0, 0]
        ridge = Ridge.fit(values[:, taught], sigmoid(log_ratio[taught] + np.log(member_odds)))
        # Favour field stars that look like members or are rare. The weights undo the favour.
        likeness = 0.3 + np.exp(np.minimum(log_ratio, 4))
        interest = likeness / likeness[field].mean() + 0.6 * rarity

        colours = len(bands) - 1
        scaling = Scaling(
            np.append(scaling.mean, np.zeros(colours)),
            np.append(scaling.deviation, np.full(colours, _OFFSET_SCALE)),
        )
        inputs = scaling(ridge.inputs(values))
        networks = (
            fit(inputs, interest, most_epochs, _FIELD_ROWS) for _ in range(networks_per_fold)
        )
        return Committee(ridge, Ensemble(scaling, tuple(networks)))

    return BandSet(
        bands, reference_band, limits, tuple(side_by_side(fit_fold, range(FOLDS), threads))
    )


def _rarity(inputs: Floats) -> Floats:
    """Say how lonely each star is, with mean 1. Skipping lonely stars would leave blind spots."""
    cells = np.floor(inputs).astype(np.int64) @ 97 ** np.arange(inputs.shape[1])
    _, cell, counts = np.unique(cells, return_inverse=True, return_counts=True)
    rarity: Floats = counts[cell] ** -0.7
    return np.asarray(rarity / rarity.mean())
