"""Time to the same validation error, against torch-levenberg-marquardt, on one thread.

Both start from the same weights. The goal is 2% above the worse of their least validation errors.
For each start the peer is credited with the quickest of its settings.
"""

import math
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
import torch
import torch_levenberg_marquardt as tlm
from threadpoolctl import threadpool_limits

from benchmarks.catalogs import star_magnitudes
from benchmarks.measuring import Setup, cpu_seconds, require
from skysieve.network.inputs import Scaling
from skysieve.network.losses import Loss, SigmoidSquaredError, SquaredError
from skysieve.network.perceptron import Architecture, Perceptron
from skysieve.network.trainer import Examples, Fit, Schedule, train
from skysieve.simulate.galaxies import simulate_galaxies

_MARGIN = 1.02
_MOST_DISAGREEMENT = 0.1
_EPOCHS = 30
_USUAL = Schedule(_EPOCHS, patience=_EPOCHS)


@dataclass(frozen=True)
class Problem:
    architecture: Architecture
    loss: Loss
    training: Examples
    validation: Examples
    starts: int

    def fit(self, start: Perceptron, schedule: Schedule) -> Fit:
        return train(start, self.loss, self.training, self.validation, schedule)


@dataclass(frozen=True)
class PeerSettings:
    rows_per_step: int | None = None
    """None is every row."""
    rows_per_jacobian: int | None = None
    solver: str = "cholesky"
    damping: tuple[float, float, float] = (1e-3, 0.1, 10.0)
    """Its first value, fall and rise. These are the peer's defaults."""


_GENTLE_DAMPING = (1e-2, 1 / 3, 4.0)


def _split(inputs: np.ndarray, targets: np.ndarray, rows: int) -> tuple[Examples, Examples]:
    inputs, targets = Scaling.of(inputs)(inputs), targets.astype(np.float32)
    return Examples(inputs[:rows], targets[:rows]), Examples(inputs[rows:], targets[rows:])


def star_problem(rows: int) -> Problem:
    """Tell a cluster's stars from four times as many field stars, as Zou et al. do."""
    mags, is_member = star_magnitudes()
    rng, total = np.random.default_rng(0), 2 * rows
    counts = {True: total // 5, False: total - total // 5}
    picks = [rng.choice(np.flatnonzero(is_member == k), n, False) for k, n in counts.items()]
    chosen = rng.permutation(np.concatenate(picks))
    examples = _split(mags[chosen], is_member[chosen], rows)
    return Problem(Architecture((5, 10, 10, 1), "logsig"), SigmoidSquaredError(), *examples, 5)


def galaxy_problem(rows: int) -> Problem:
    """Fit redshifts to five magnitudes and two radii, as Zhang et al. do."""
    table = pa.concat_tables(simulate_galaxies(round(1.3 * rows), seed=0)).to_pandas()
    names = [*(f"dered_{band}" for band in "ugriz"), "petroR50_r", "petroR90_r"]
    table = table[(table[names] > 0).all(axis=1) & (table.zConf > 0.95) & (table.zWarning == 0)]
    z = table["z"].to_numpy()
    examples = _split(table[names].to_numpy(), (z - z.mean()) / z.std(), rows)
    return Problem(Architecture((7, 20, 20, 1), "tanh"), SquaredError(), *examples, 3)


def _as_torch(start: Perceptron) -> torch.nn.Sequential:
    is_logsig, layers = start.architecture.activation == "logsig", []
    for matrix in start.architecture.matrices(start.weights.astype(np.float32)):
        linear = torch.nn.Linear(matrix.shape[1] - 1, len(matrix))
        linear.weight.data, linear.bias.data = map(torch.tensor, (matrix[:, :-1], matrix[:, -1]))
        layers += [linear, torch.nn.Sigmoid() if is_logsig else torch.nn.Tanh()]
    return torch.nn.Sequential(*(layers if is_logsig else layers[:-1]))


def _peer_steps(
    problem: Problem, start: Perceptron, settings: PeerSettings
) -> Iterator[tuple[float, float]]:
    """Yield the CPU time so far and the validation error, at the start and after each step."""
    x, y, check_x, check_y = (
        torch.tensor(array)
        for examples in (problem.training, problem.validation)
        for array in (examples.inputs, examples.targets[:, np.newaxis])
    )
    began, model = time.process_time(), _as_torch(start)
    module = tlm.training.LevenbergMarquardtModule(
        model,
        damping_strategy=tlm.damping.StandardDampingStrategy(*settings.damping),
        solve_method=settings.solver,
        max_batch_size=settings.rows_per_jacobian,
    )

    def progress() -> tuple[float, float]:
        with torch.no_grad():
            error = float((model(check_x) - check_y).square().mean())
        return time.process_time() - began, error

    yield progress()
    step_rows = settings.rows_per_step or len(x)
    for _ in range(_EPOCHS):
        for batch in zip(x.split(step_rows), y.split(step_rows), strict=True):
            module.training_step(*batch)
            yield progress()


def _settings_to_try(rows: int) -> list[PeerSettings]:
    """The likeliest winners go first, since a trial ends when it can no longer win."""
    steps = [rows // parts for parts in (10, 30, 3) if rows // parts >= 1000]
    dampings = (_GENTLE_DAMPING, PeerSettings().damping)
    tried = [PeerSettings(n, 2500, damping=each) for n, each in product([*steps, None], dampings)]
    return [*tried, replace(tried[0], solver="solve"), replace(tried[0], rows_per_jacobian=None)]


def _quickest_peer(problem: Problem, start: Perceptron, goal: float) -> tuple[float, PeerSettings]:
    best = math.inf, PeerSettings()
    for settings in _settings_to_try(len(problem.training)):
        for seconds, error in _peer_steps(problem, start, settings):
            if seconds >= best[0]:
                break
            if error <= goal:
                best = seconds, settings
    return best


def _own_seconds(problem: Problem, start: Perceptron, schedule: Schedule, goal: float) -> float:
    reached = np.flatnonzero(np.array(problem.fit(start, schedule).validation_losses) <= goal)
    if not len(reached):
        return math.inf
    return cpu_seconds(lambda: problem.fit(start, replace(schedule, max_epochs=reached[0])), 2)[0]


def _race(problem: Problem) -> dict[str, Any]:
    starts = [
        Perceptron.random(problem.architecture, np.random.default_rng(seed))
        for seed in range(problem.starts)
    ]
    histories = [problem.fit(start, _USUAL).validation_losses for start in starts]
    whole = PeerSettings(rows_per_jacobian=2500, damping=_GENTLE_DAMPING)
    peer_history = [error for _, error in _peer_steps(problem, starts[0], whole)]
    require(math.isclose(histories[0][0], peer_history[0], rel_tol=1e-4), "the starts differ")
    least = {"skysieve": min(histories[0]), "peer": min(peer_history)}
    require(math.isclose(*least.values(), rel_tol=_MOST_DISAGREEMENT), f"least errors {least}")
    races = []
    for start, history in zip(starts, histories, strict=True):
        goal = _MARGIN * max(min(history), least["peer"])
        own_s = _own_seconds(problem, start, _USUAL, goal)
        peer_s, settings = _quickest_peer(problem, start, goal)
        require(math.isfinite(peer_s), f"the peer never reached an error of {goal:.4g}")
        times = {"skysieve_s": own_s, "peer_s": peer_s}
        races.append({"goal": goal, **times, "peer_settings": asdict(settings)})
    means = {key: np.mean([race[key] for race in races]) for key in times}
    return {
        "rows": len(problem.training),
        "layers": problem.architecture.sizes,
        **means,
        "speedup": means["peer_s"] / means["skysieve_s"],
        "least_validation_error": least,
        "starts": races,
    }


def measure(setup: Setup) -> dict[str, Any]:
    torch.set_num_threads(1)
    with threadpool_limits(1):
        problems = [_race(star_problem(4450)), _race(galaxy_problem(setup.scaled(150_000)))]
    return {"speedup": min(each["speedup"] for each in problems), "problems": problems}
