"""The search for a tail: a particle filter that walks outward from the cluster, ring by ring.

Each particle is a possible tail, with a direction, a width and a density that drift as it goes.
The filter gives an unbiased estimate of the Bayes factor B, averaged over all such tails. On a
field without tails B has mean 1, so it exceeds 1 / p with a chance of p at most (Markov's
inequality). That bound allows for the whole search, and needs no simulated fields.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from skysieve.arrays import Bools, Floats, Ints
from skysieve.sky.track import Track
from skysieve.tails.tracing.rings import WIDTHS_DEG, Rings

# Densities are in units of `Rings.unit_amplitude`. A fainter tail could not be told from none.
_FAINTEST, _BRIGHTEST = 1.5, 30.0
# The rms change over one degree, in ln(density) and in steps of WIDTHS_DEG: 30% and about 20%.
_DENSITY_DRIFT, _WIDTH_DRIFT = 0.3, 0.35
# A few particles draw a new density, so that the swarm survives a clump or a gap.
_JUMPS_PER_DEG = 0.1
# 63 deg from outward. A steeper tail would run along a ring, and the filter expects a crossing.
_STEEPEST_RAD = 1.1
# A ring at this height is already decisive, so little is lost by compressing higher ones.
_SOFT_LIMIT_SIGMA = 5.0
# Stop once ln B is this far below its peak: a tail that long is 160,000 times less likely.
_HOPELESS = 12.0
# In ln B. A longer tail must be 7 times likelier, and one 20 times less likely is ruled out.
_LONGER_NEEDS, _RULED_OUT = 2.0, 3.0
# The stretch that one compact clump can light up.
_BLOB_DEG = 0.5

Allowed = Callable[[float, Floats], Bools]
"""Says at a radius which position angles, in radians, may hold the tail."""


def bending_rad(distance_deg: Floats | float) -> Floats:
    """The rms turn over one degree. Tails bend most where they leave the cluster."""
    return np.asarray(0.1 + 0.35 * np.exp(-np.asarray(distance_deg) / 0.6))


@dataclass(frozen=True)
class TrialTail:
    track: Track
    log_bayes: float
    log_bayes_without_peak: float
    """With the best half degree left out. A lone clump, however strong, is not a tail."""
    length_errors_deg: tuple[float, float]
    """How much shorter, and how much longer, it may be, at 68%."""
    open_ended: bool
    """Whether the data beyond its end allow that it goes on."""

    def position_angle_rad(self, radius_deg: float) -> float:
        x, y = self.track.x[1:], self.track.y[1:]
        return float(np.interp(radius_deg, np.hypot(x, y), np.unwrap(np.arctan2(x, y))))


def _soften(sigma: Floats) -> Floats:
    """Compress very high peaks, which would leave one particle alive. It only lowers evidence."""
    return np.asarray(np.minimum(sigma, 0.75 * _SOFT_LIMIT_SIGMA + 0.25 * sigma))


class _Swarm:
    def __init__(self, count: int, rng: np.random.Generator) -> None:
        self.rng = rng
        self.angle = np.linspace(0, 2 * np.pi, count, endpoint=False)
        self.heading = np.clip(0.4 * self._noise(), -_STEEPEST_RAD, _STEEPEST_RAD)
        """Measured from the direction away from the cluster."""
        self.width = rng.uniform(-0.5, len(WIDTHS_DEG) - 1.5, count).astype(np.float32)
        """A fractional index into WIDTHS_DEG."""
        self.log_density = self._fresh_densities(count)

    def _noise(self) -> Floats:
        return self.rng.standard_normal(len(self.angle), np.float32)

    def _fresh_densities(self, count: int) -> Floats:
        span = np.log(_BRIGHTEST / _FAINTEST)
        return np.asarray(np.log(_FAINTEST) + span * self.rng.random(count) ** 1.5, np.float32)

    def keep(self, parents: Ints) -> None:
        for name in ("angle", "heading", "width", "log_density"):
            setattr(self, name, getattr(self, name)[parents])

    def advance(self, radius_deg: float, step_deg: float) -> None:
        root = float(np.sqrt(step_deg))
        heading = self.heading + float(bending_rad(radius_deg)) * root * self._noise()
        heading = np.clip(heading, -_STEEPEST_RAD, _STEEPEST_RAD)
        turn = np.tan(heading) * float(np.log1p(step_deg / radius_deg))
        self.angle = self.angle + turn
        self.heading = heading - turn  # A straight line points ever more nearly outward.
        self.width += _WIDTH_DRIFT * root * self._noise()
        np.clip(self.width, -0.49, len(WIDTHS_DEG) - 0.51, out=self.width)
        drifted = self.log_density + _DENSITY_DRIFT * root * self._noise()
        floor = float(np.log(_FAINTEST))
        self.log_density = floor + np.abs(drifted - floor)
        jumps = self.rng.integers(len(turn), size=int(len(turn) * _JUMPS_PER_DEG * step_deg))
        self.log_density[jumps] = self._fresh_densities(len(jumps))

    def compare(self, rings: Rings, number: int) -> tuple[Floats, Floats]:
        """Return the sigma that each particle predicts in a ring, and the sigma that is there."""
        ring = rings[number]
        count = ring.sigma.shape[1]
        bins = np.floor(self.angle * (count / (2 * np.pi))).astype(int) % count
        cells = np.rint(self.width).astype(int) * count + bins
        due = np.exp(self.log_density) * rings.unit_amplitude * ring.response.take(cells)
        return _soften(due), _soften(ring.sigma.take(cells))


def search(
    rings: Rings, allowed: Allowed, particles: int, rng: np.random.Generator
) -> TrialTail | None:
    """Return the most probable tail, however weak, or None if there is no sky to search."""
    swarm = _Swarm(particles, rng)
    weights = np.full(particles, 1 / particles)
    angles, parents, history, on_sky, evidence = [], [], [], [], [0.0]
    for number, radius in enumerate(rings.radii_deg):
        chosen = np.arange(particles)
        if number:
            if 1 / (weights @ weights) < particles / 2:
                marks = (chosen + rng.random()) / particles
                chosen = np.minimum(np.searchsorted(np.cumsum(weights), marks), particles - 1)
                swarm.keep(chosen)
                weights = np.full(particles, 1 / particles)
            swarm.advance(rings.radii_deg[number - 1], radius - rings.radii_deg[number - 1])
        due, seen = swarm.compare(rings, number)
        on_sky.append(weights @ (due > 0.25))
        gain = (due * (seen - due / 2)).astype(float)
        shift = gain.max()
        weights = weights * np.exp(gain - shift) * allowed(radius, swarm.angle)
        if not (total := weights.sum()) > 0:
            break
        weights /= total
        evidence.append(evidence[-1] + shift + np.log(total))
        angles.append(swarm.angle)
        parents.append(chosen)
        history.append(weights)
        if evidence[-1] < max(evidence) - _HOPELESS:
            break
    if not angles:
        return None

    log_bayes = np.array(evidence[1:])
    ends = rings.edges_deg[1 : len(log_bayes) + 1]
    # Lengths are a priori spread over a wide range, with short ones likelier.
    prior = -np.diff((1 + (rings.edges_deg - rings.edges_deg[0]) / 3) ** -1.0)
    log_prior = np.log(prior / prior.sum())[: len(ends)]
    last = _last_ring(log_bayes)
    path = _mean_path(angles[: last + 1], parents, history[last], ends[last])
    radii = rings.radii_deg[: last + 1]
    nodes = Track(np.append(0, radii * np.sin(path)), np.append(0, radii * np.cos(path)))
    half_ring = ends[last] - radii[-1]
    tip = nodes.at(np.array([nodes.length_deg + half_ring]))
    posterior = np.exp(log_bayes + log_prior - np.max(log_bayes + log_prior))
    posterior *= np.array(on_sky[: len(ends)]) + 1e-9  # A tail cannot be seen to end in a hole.
    low, high = np.quantile(ends, [0.16, 0.84], weights=posterior, method="inverted_cdf")
    before = np.interp(ends - _BLOB_DEG, rings.edges_deg[: len(evidence)], evidence)
    return TrialTail(
        Track(np.append(nodes.x, tip[0]), np.append(nodes.y, tip[1])),
        log_bayes=float(np.logaddexp.reduce(log_bayes + log_prior)),
        log_bayes_without_peak=float(log_bayes[last] - np.max((log_bayes - before)[: last + 1])),
        length_errors_deg=(
            max(ends[last] - low, 0) + half_ring,
            max(high - ends[last], 0) + half_ring,
        ),
        open_ended=bool(log_bayes[-1] > log_bayes[last] - _RULED_OUT),
    )


def _last_ring(log_bayes: Floats) -> int:
    """End where the evidence peaks, unless an earlier peak is nearly as high."""
    last = int(np.argmax(log_bayes >= log_bayes.max() - _LONGER_NEEDS))
    while last + 1 < len(log_bayes) and log_bayes[last + 1] > log_bayes[last] + 0.05:
        last += 1
    return last


def _mean_path(
    angles: Sequence[Floats], parents: Sequence[Ints], weights: Floats, end_deg: float
) -> Floats:
    """Average the histories of the particles that end near the most popular angle."""
    count = max(int(2 * np.pi * end_deg / 0.2), 8)
    bins = np.floor(angles[-1] / (2 * np.pi) * count).astype(int) % count
    mode = np.argmax(np.bincount(bins, weights))
    line: Ints = np.flatnonzero((bins - mode + 1) % count <= 2)
    weights, path = weights[line], []
    for number in reversed(range(len(angles))):
        path.append(np.angle(weights @ np.exp(1j * angles[number][line])))
        line = parents[number][line]
    return np.unwrap(path[::-1])
