"""Simulated clusters whose whole structure is known, for the tests and benchmarks of it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skysieve.config.king import LikelihoodKingSettings
from skysieve.simulate.stars.clusters import PAL5_CLUSTER, KingCluster
from skysieve.tails.king import measure_king
from skysieve.tails.king_result import Measured
from skysieve.tails.scores import Scores
from skysieve.tails.structure.measuring import measure_structure
from tests.king_fields import make_field, make_stars


@dataclass(frozen=True)
class PlummerCluster:
    radius_arcmin: float
    stars: float
    ellipticity: float = 0
    angle_deg: float = 0

    def offsets_deg(self, n, rng):
        within, turn = rng.random(n), rng.uniform(0, 2 * np.pi, n)
        radius = self.radius_arcmin / 60 * np.sqrt(within / (1 - within))
        squash, angle = np.sqrt(1 - self.ellipticity), np.radians(self.angle_deg)
        along, across = radius * np.cos(turn) / squash, radius * np.sin(turn) * squash
        sine, cosine = np.sin(angle), np.cos(angle)
        return along * sine + across * cosine, along * cosine - across * sine


def true_structure(cluster):
    x, y = cluster.offsets_deg(1_000_000, np.random.default_rng(0))
    truth = {"half_number_radius_arcmin": 60 * np.median(np.hypot(x, y))}
    if isinstance(cluster, KingCluster):
        core, tidal = cluster.core_radius_arcmin, cluster.tidal_radius_arcmin
        truth |= {"core": core, "tidal": tidal, "log_concentration": np.log10(tidal / core)}
        return truth | {"ellipticity": 0}
    truth |= {"plummer_radius_arcmin": cluster.radius_arcmin, "outer_slope": -4}
    return truth | {"ellipticity": cluster.ellipticity, "position_angle_deg": cluster.angle_deg}


def every_measurement(king):
    details = measure_structure(king)["details"]
    radii = {"core": king.result.core, "tidal": king.result.tidal}
    return radii | {key: Measured(**each) for key, each in details.items()}


def analyse(stars, field, membership=None):
    everyone = Scores(*np.ones((2, len(stars))), np.ones(len(stars), bool))
    return measure_king(stars, everyone, field, LikelihoodKingSettings(), None, membership)


@dataclass(frozen=True)
class Case:
    cluster: KingCluster | PlummerCluster
    tails: float = 0
    covered: Callable | None = None
    found: Callable | None = None
    size_deg: float = 0.17

    def measure(self, seed):
        stars = make_stars(seed, self.cluster, self.tails, found=self.found)
        return every_measurement(analyse(stars, make_field(self.covered, self.size_deg)))


def holes(x, y):
    return (np.hypot(x - 3, y - 2) > 2.5) & ((y < -7) | (y > -4)) & (x < 25)


def crowding(radius, mag):
    """The faint limit brightens by 4 mag toward the centre, and is soft by half a magnitude."""
    return 1 / (1 + np.exp((mag - 23 + 2.5 / (radius + 0.6)) / 0.25))


CASES = {
    "King, with tails": Case(PAL5_CLUSTER, tails=1),
    "King, with holes": Case(PAL5_CLUSTER, covered=holes),
    "King, crowded": Case(KingCluster(0.6, 15, 30_000), found=crowding, size_deg=0.25),
    "King, cut by a cone": Case(KingCluster(1, 14, 3000), covered=lambda x, y: np.hypot(x, y) < 9),
    "Plummer, flattened": Case(PlummerCluster(2, 2000, 0.25, 40)),
}
