"""The errors of one architecture over repeated training (the paper's section 4.2)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from skysieve.config.zou2009 import TrainingSettings
from skysieve.network.ensemble import side_by_side
from skysieve.tails.paper.selection import TrainingSet
from skysieve.tails.paper.training import Lessons, fit_network

if TYPE_CHECKING:
    from astropy.table import Table


@dataclass(frozen=True)
class Trial:
    """One network's mean squared errors."""

    training: float
    test: float
    """On the stars that stopped its training."""
    unseen: float
    """On cluster and field stars that neither trained nor stopped it."""
    epochs: int


def try_architecture(
    chosen: TrainingSet, settings: TrainingSettings, seed: int = 0, threads: int = 1
) -> list[Trial]:
    """Train `settings.networks` networks, each without a different fifth of the stars."""
    lessons = Lessons.of(chosen, settings.selection.field_test_share)

    def trial(number: int) -> Trial:
        rows = lessons.fold(number)
        fit, unseen = fit_network(lessons, settings, seed, number, rows), lessons.examples(rows)
        errors = np.square(lessons.outputs(fit.network, rows) - unseen.targets)
        return Trial(
            fit.training_losses[fit.epoch],
            fit.validation_losses[fit.epoch],
            float(np.average(errors, weights=unseen.row_weights)),
            fit.epoch,
        )

    return side_by_side(trial, range(settings.networks), threads)


def tabulate_trials(results: Iterable[Mapping[str, Any]]) -> "Table":
    """Average each architecture's stored trials. A second layer of 0 means that there is none."""
    from astropy.table import Table  # Slow to import, and the training jobs do without.

    rows = []
    for result in results:
        first, second = [*result["hidden_layers"], 0][:2]
        row = {"first_layer": first, "second_layer": second, "repeats": len(result["trials"])}
        for name in ("training", "test", "unseen"):
            errors = [trial[name] for trial in result["trials"]]
            scatter = np.std(errors, ddof=1) if len(errors) > 1 else np.nan
            row |= {f"{name}_mse": np.mean(errors), f"{name}_mse_scatter": scatter}
        rows.append(row)
    return Table(rows=rows)
