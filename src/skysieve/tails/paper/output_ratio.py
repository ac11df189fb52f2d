"""How well the networks tell field from cluster at each magnitude (the paper's Figure 7)."""

from dataclasses import dataclass

import numpy as np

from skysieve.arrays import Floats
from skysieve.tails.paper.selection import TrainingSet

# Wide enough for the bright bins to hold a few cluster stars.
_STEP_MAG = 0.5
# Fewer give no usable error of the mean.
_LEAST_STARS = 5


@dataclass(frozen=True)
class OutputRatio:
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
