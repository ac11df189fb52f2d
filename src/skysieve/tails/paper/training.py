"""Training the paper's networks (its sections 4.2 and 4.3)."""

import logging
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.catalog.stars import Stars
from skysieve.config.zou2009 import TrainingSettings
from skysieve.network.ensemble import Ensemble, side_by_side
from skysieve.network.inputs import Scaling
from skysieve.network.losses import SigmoidSquaredError, sigmoid
from skysieve.network.perceptron import Architecture, Perceptron
from skysieve.network.trainer import Examples, Fit, Schedule, train
from skysieve.tails.candidates import Contrast, select_contrast
from skysieve.tails.field import Field
from skysieve.tails.paper.model import ZouModel
from skysieve.tails.paper.selection import TrainingSet, select_training_set
from skysieve.tails.sample import Sample

logger = logging.getLogger(__name__)

# Each network of the cross-validation then learns from 80% of the stars.
FOLDS = 5
_PAPER_BAND, _PAPER_FAINT_LIMIT_MAG = "r", 21.0
_MARGIN_MAG = 1.0
"""The paper's cut lies this far above the limit of its catalogue."""
# The cut moves fainter if it would leave a distant cluster with almost no stars on the map.
_LEAST_MAPPED_SHARE = 0.25
# Wide enough for the bright bins to hold a few cluster stars.
_STEP_MAG = 0.5
# Fewer give no usable error of the mean.
_LEAST_STARS = 5


@dataclass(frozen=True)
class Lessons:
    """A training set as arrays: the cluster's stars, then the field's."""

    scaling: Scaling
    mags: Floats
    is_cluster: Bools
    is_test: Bools
    """The field stars that stop training."""
    field_weight: float

    @classmethod
    def of(cls, chosen: TrainingSet, test_share: float) -> Self:
        mags = chosen.inputs(Stars.concatenate([chosen.cluster, chosen.field]))
        rows = np.arange(len(mags))
        is_cluster = rows < len(chosen.cluster)
        is_test = rows >= len(mags) - round(test_share * len(chosen.field))
        return cls(Scaling.of(mags), mags, is_cluster, is_test, chosen.field_weight)

    def examples(self, rows: Bools) -> Examples:
        """Weigh the field stars among `rows` as the training set's, so that errors compare."""
        is_cluster = self.is_cluster[rows]
        field_per_cluster = np.sum(~self.is_cluster & ~self.is_test) / self.is_cluster.sum()
        weight = self.field_weight * field_per_cluster * is_cluster.sum() / np.sum(~is_cluster)
        weights = np.where(is_cluster, 1, weight)
        return Examples(self.scaling(self.mags[rows]), is_cluster.astype(np.float32), weights)

    def fold(self, number: int) -> Bools:
        """Pick one of `FOLDS` equal shares. The rows are already in random order."""
        rows: Bools = np.arange(len(self.mags)) % FOLDS == number % FOLDS
        return rows

    def outputs(self, network: Perceptron, rows: Bools) -> Floats:
        return sigmoid(Ensemble(self.scaling, (network,)).outputs(self.mags[rows])[0, 0])


def fit_network(
    lessons: Lessons,
    settings: TrainingSettings,
    seed: int,
    number: int,
    unseen: Bools | None = None,
) -> Fit:
    """Train one network. The `unseen` rows neither train it nor stop it."""
    seen = np.ones(len(lessons.mags), bool) if unseen is None else ~unseen
    trains = seen & ~lessons.is_test
    # On field stars alone, as in the paper, a network that always answers 0 would test best.
    tests = seen & (lessons.is_test | lessons.is_cluster)
    architecture = Architecture((lessons.mags.shape[1], *settings.hidden_layers, 1), "logsig")
    return train(
        Perceptron.random(architecture, np.random.default_rng([seed, number])),
        SigmoidSquaredError(),
        lessons.examples(trains),
        lessons.examples(tests),
        Schedule(settings.stopping.max_epochs, settings.stopping.patience),
    )


def faint_limit_mag(chosen: TrainingSet) -> float:
    """Return the paper's r = 21, or its equivalent in another band or a shallower catalogue."""
    limit = round(float(np.percentile(chosen.field.cut_mag, 99.9)) - _MARGIN_MAG, 1)
    if chosen.reference_band == _PAPER_BAND and limit + _MARGIN_MAG > _PAPER_FAINT_LIMIT_MAG:
        limit = _PAPER_FAINT_LIMIT_MAG
    least = float(np.quantile(chosen.cluster.cut_mag, _LEAST_MAPPED_SHARE))
    return max(limit, float(np.ceil(10 * least)) / 10)


def fit_model(
    chosen: TrainingSet, settings: TrainingSettings, seed: int = 0, threads: int = 1
) -> ZouModel:
    lessons = Lessons.of(chosen, settings.selection.field_test_share)
    networks = side_by_side(
        lambda number: fit_network(lessons, settings, seed, number).network,
        range(settings.networks),
        threads,
    )
    limit = settings.faint_limit_mag or faint_limit_mag(chosen)
    return ZouModel(chosen.inputs, Ensemble(lessons.scaling, tuple(networks)), limit)


def train_zou(
    sample: Sample,
    field: Field,
    settings: TrainingSettings | None = None,
    seed: int = 0,
    threads: int = 1,
) -> ZouModel:
    """Choose the training stars and train the networks, as the paper does."""
    settings = settings or TrainingSettings()
    return fit_model(
        select_training_set(sample, field, settings.selection), settings, seed, threads
    )


def train_on_sample(
    sample: Sample, field: Field, settings: TrainingSettings, seed: int, threads: int
) -> tuple[ZouModel, Contrast]:
    model = train_zou(sample, field, settings, seed, threads)
    return model, select_contrast(sample, field, settings.selection.max_members)


def cross_validated_outputs(
    chosen: TrainingSet, settings: TrainingSettings, seed: int = 0, threads: int = 1
) -> Floats:
    """Score each cluster star, then each field star, by a network that never saw it."""
    lessons = Lessons.of(chosen, settings.selection.field_test_share)
    outputs = np.empty(len(lessons.mags), np.float32)

    def score_fold(number: int) -> None:
        unseen = lessons.fold(number)
        network = fit_network(lessons, settings, seed, number, unseen).network
        outputs[unseen] = lessons.outputs(network, unseen)

    side_by_side(score_fold, range(FOLDS), threads)
    return outputs


def describe_training(chosen: TrainingSet, model: ZouModel, outputs: Floats) -> dict[str, Any]:
    """Log and return what was derived. `diagrams` and `turnoff_box` can be pasted into a config."""
    limit = f"{chosen.reference_band} = {model.faint_limit_mag:g}"
    notes = [*chosen.notes, f"The paper method maps the stars brighter than {limit}."]
    for note in notes:
        logger.info(note)
    return {
        "bands": chosen.inputs.bands,
        "reference_band": chosen.reference_band,
        "layers": model.ensemble.networks[0].architecture.sizes,
        "networks": len(model.ensemble.networks),
        "candidates": len(chosen.candidates),
        "cluster_stars": len(chosen.cluster),
        "field_stars": len(chosen.field),
        "field_weight": chosen.field_weight,
        "faint_limit_mag": model.faint_limit_mag,
        "notes": notes,
        "output_ratios": output_ratios(chosen, outputs),
        "turnoff_box": chosen.box.model_dump(),
        "diagrams": [diagram.model_dump() for diagram in chosen.diagrams],
    }


@dataclass(frozen=True)
class OutputRatio:
    """How well the networks tell field from cluster at one magnitude (the paper's Figure 7)."""

    magnitude: float
    ratio: float
    """The mean output for field stars over that for cluster stars. 0 is perfect."""
    error: float


def output_ratios(chosen: TrainingSet, outputs: Floats) -> list[OutputRatio]:
    """Bin the outputs for the cluster's stars, then the field's."""
    of_cluster, of_field = np.split(outputs.astype(np.float64), [len(chosen.cluster)])
    cluster_steps, field_steps = (s.cut_mag // _STEP_MAG for s in (chosen.cluster, chosen.field))
    ratios = []
    for step in np.unique(cluster_steps).tolist():
        cluster, field = of_cluster[cluster_steps == step], of_field[field_steps == step]
        if min(len(cluster), len(field)) >= _LEAST_STARS and cluster.any():
            ratio = field.mean() / cluster.mean()
            variance = field.var(ddof=1) / len(field) + ratio**2 * cluster.var(ddof=1) / len(
                cluster
            )
            error = np.sqrt(variance) / cluster.mean()
            ratios.append(OutputRatio((step + 0.5) * _STEP_MAG, ratio, error))
    return ratios
