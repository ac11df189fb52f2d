"""Ten networks' mean output for 4 million stars, against onnxruntime, on one thread.

The peer gets the whole ensemble as one optimised float32 graph, in the quickest of several forms.
"""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from scipy.linalg import block_diag
from threadpoolctl import threadpool_limits

from benchmarks.catalogs import star_magnitudes
from benchmarks.measuring import Setup, cpu_seconds, require
from skysieve.catalog.stars import BATCH_ROWS, Stars
from skysieve.network.ensemble import Ensemble
from skysieve.network.inputs import Scaling
from skysieve.network.perceptron import Architecture, Perceptron
from skysieve.tails.paper.model import FilledMagnitudes, ZouModel

_BANDS = tuple("ugriz")
_TUNING_ROWS = 250_000
_MOST_DIFFERENCE = 1e-5


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Add a node, and return its output's name."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"n{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def _constant(self, values: np.ndarray) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(values.astype(np.float32), name))
        return name


Layers = list[list[np.ndarray]]
"""For each depth, every network's matrix, with the bias in the last column."""


def _branches(graph: _Graph, scaled: str, layers: Layers) -> str:
    outputs = []
    for network in zip(*layers, strict=True):
        signal = scaled
        for matrix in network:
            signal = graph("Sigmoid", graph("Gemm", signal, matrix[:, :-1].T, matrix[:, -1]))
        outputs.append(signal)
    return graph("Mean", *outputs)


def _block_diagonal(graph: _Graph, signal: str, layers: Layers) -> str:
    for depth, matrices in enumerate(layers):
        weights = [matrix[:, :-1] for matrix in matrices]
        joined = block_diag(*weights) if depth else np.vstack(weights)
        signal = graph("Sigmoid", graph("Gemm", signal, joined.T, np.vstack(matrices)[:, -1]))
    return graph("ReduceMean", signal, axes=[1])


def _stacked(graph: _Graph, scaled: str, layers: Layers) -> str:
    signal = graph("Transpose", scaled)
    for stack in map(np.stack, layers):
        summed = graph("Add", graph("MatMul", stack[..., :-1], signal), stack[..., -1:])
        signal = graph("Sigmoid", summed)
    return graph("ReduceMean", signal, axes=[0])


def _session(ensemble: Ensemble, form: Callable[..., str]) -> onnxruntime.InferenceSession:
    graph, scaling = _Graph(), ensemble.scaling
    matrices = [each.architecture.matrices(each.weights) for each in ensemble.networks]
    scaled = graph("Mul", graph("Sub", "mags", scaling.mean), 1 / scaling.deviation)
    result = form(graph, scaled, [list(depth) for depth in zip(*matrices, strict=True)])
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
        for name, shape in (("mags", [None, len(_BANDS)]), (result, None))
    ]
    model = helper.make_model_gen_version(
        helper.make_graph(graph.nodes, "ensemble", *ends, graph.constants),
        opset_imports=[helper.make_opsetid("", 17)],
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def _in_batches(score: Callable[[Any], np.ndarray], rows: int, stars: Any) -> np.ndarray:
    return np.concatenate([score(stars[at : at + rows]) for at in range(0, len(stars), rows)])


def _run(session: onnxruntime.InferenceSession, mags: np.ndarray) -> np.ndarray:
    return session.run(None, {"mags": mags})[0].ravel()


def measure(setup: Setup) -> dict[str, Any]:
    rng, pool = np.random.default_rng(0), star_magnitudes()[0]
    mags = pool[rng.integers(len(pool), size=setup.scaled(4_000_000))]
    unused = np.zeros(len(mags))
    # Each side gets the memory order that its own reader gives.
    stars = Stars(_BANDS, unused, unused, np.asfortranarray(mags), mags[:, 2].copy(), unused)
    # Weights do not affect the time, so they are left untrained.
    networks = [Perceptron.random(Architecture((5, 10, 10, 1), "logsig"), rng) for _ in range(10)]
    ensemble = Ensemble(Scaling.of(pool), tuple(networks))
    model = ZouModel(FilledMagnitudes.of(stars[:_TUNING_ROWS], _BANDS), ensemble, 21)
    peers = {
        f"{form.__name__.strip('_')}, {rows} rows a call": partial(
            _in_batches, partial(_run, _session(ensemble, form)), rows
        )
        for form, rows in product((_branches, _block_diagonal, _stacked), (256, 1024, 4096, 32768))
    }
    with threadpool_limits(1):
        trials = {
            name: cpu_seconds(partial(peer, mags[:_TUNING_ROWS]), 3)[0]
            for name, peer in peers.items()
        }
        best = min(trials, key=trials.__getitem__)
        peer_s, theirs = cpu_seconds(partial(peers[best], mags), 5)
        own = partial(_in_batches, lambda batch: model.score(batch).probability, BATCH_ROWS, stars)
        own_s, ours = cpu_seconds(own, 5)
    difference = float(np.abs(ours - theirs).max())
    require(difference < _MOST_DIFFERENCE, f"probabilities differ by {difference:.2g}")
    return {
        "stars": len(mags),
        "skysieve_s": own_s,
        "peer_s": peer_s,
        "speedup": peer_s / own_s,
        "largest_difference": difference,
        "peer_settings": best,
        "peer_trials_s": trials,
    }
