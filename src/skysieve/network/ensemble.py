"""Networks of one architecture that share an input scaling, and training them side by side."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from skysieve.arrays import Floats
from skysieve.network.inputs import Scaling
from skysieve.network.perceptron import Perceptron, signal_buffers

Task = TypeVar("Task")
Result = TypeVar("Result")

_BLOCK_ROWS = 4096


@dataclass(frozen=True)
class Ensemble:
    scaling: Scaling
    networks: tuple[Perceptron, ...]

    def outputs(self, features: Floats) -> Floats:
        """Return the linear outputs for unscaled (rows, features), as (networks, outputs, rows)."""
        architecture = self.networks[0].architecture
        outputs = np.empty((len(self.networks), architecture.sizes[-1], len(features)), np.float32)
        signals = signal_buffers(architecture, _BLOCK_ROWS)
        for start in range(0, len(features), _BLOCK_ROWS):
            block = features[start : start + _BLOCK_ROWS]
            signals[0][:-1, : len(block)] = self.scaling(block).T
            for network, target in zip(self.networks, outputs, strict=True):
                target[:, start : start + len(block)] = network.forward(signals)[:, : len(block)]
        return outputs


def side_by_side(
    work: Callable[[Task], Result], tasks: Iterable[Task], threads: int = 1
) -> list[Result]:
    """Run tasks in parallel with one BLAS thread each, so results do not depend on `threads`."""
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, tasks))
