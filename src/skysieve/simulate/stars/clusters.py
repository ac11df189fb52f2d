"""Where the stars of the simulated clusters and tails lie. Offsets are in the cluster's plane."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skysieve.arrays import Floats
from skysieve.simulate.stars.conditions import PAL5_PLANE
from skysieve.sky.track import Track

_STEP_DEG = 0.01


@dataclass(frozen=True)
class KingCluster:
    """King's (1962) profile."""

    core_radius_arcmin: float
    tidal_radius_arcmin: float
    stars: float
    """The expected number that pass the cuts, over the whole profile."""

    def offsets_deg(self, n: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        edges = np.linspace(0, 1, 2001) ** 2 * self.tidal_radius_arcmin
        inverse = 1 / np.hypot(1, edges / self.core_radius_arcmin)
        density = (inverse - inverse[-1]) ** 2
        within = np.r_[0, np.cumsum((density[1:] + density[:-1]) * np.diff(edges**2))]
        radius = np.interp(rng.random(n), within / within[-1], edges) / 60
        angle = rng.uniform(0, 2 * np.pi, n)
        return radius * np.sin(angle), radius * np.cos(angle)


@dataclass(frozen=True)
class TrueTail:
    name: str
    track: Track
    """Runs outward from the cluster, with a node at each `distance_deg`."""
    profile: tuple[tuple[float, float, float], ...]
    """Rows of distance along the track (deg), stars per degree, and Gaussian width (deg)."""
    clumps: tuple[tuple[float, float, float], ...]
    """Rows of distance (deg), Gaussian length (deg), and relative excess; negative for a gap."""
    main_length_deg: float
    """Where the bright part ends and the faint extension begins."""
    fainter_mag_per_deg: float = 0.0

    @cached_property
    def distance_deg(self) -> Floats:
        return np.linspace(0, self.profile[-1][0], len(self.track.x))

    @property
    def width_deg(self) -> Floats:
        distance, _, width = np.transpose(self.profile)
        return np.asarray(np.interp(self.distance_deg, distance, width))

    @property
    def stars_per_deg(self) -> Floats:
        """The stars that pass the cuts, where the survey is as deep as at the cluster."""
        distance, smooth, _ = np.transpose(self.profile)
        density: Floats = np.interp(self.distance_deg, distance, smooth)
        for centre, length, excess in self.clumps:
            density *= 1 + excess * np.exp(-0.5 * ((self.distance_deg - centre) / length) ** 2)
        return density

    @property
    def stars(self) -> float:
        return float(np.trapezoid(self.stars_per_deg, self.distance_deg))

    def offsets_deg(self, n: int, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
        """Return x, y and the distance along the track."""
        density = self.stars_per_deg
        within = np.r_[0, np.cumsum(density[1:] + density[:-1])]
        along = np.interp(rng.random(n), within / within[-1], self.distance_deg)
        nodes = self.track.x, self.track.y
        x, y, width, dx, dy = (
            np.interp(along, self.distance_deg, values)
            for values in (*nodes, self.width_deg, *map(np.gradient, nodes))
        )
        across = width * rng.standard_normal(n) / np.hypot(dx, dy)
        return x - across * dy, y + across * dx, along


def _marks_deg(length_deg: float) -> Floats:
    return np.linspace(0, length_deg, max(round(length_deg / _STEP_DEG), 1) + 1)


def even_tail(track: Track, per_deg: float, width_deg: float) -> TrueTail:
    """Return a tail of one density and width along the whole of any track."""
    length = track.length_deg
    profile = (0, per_deg, width_deg), (length, per_deg, width_deg)
    return TrueTail("even", Track(*track.at(_marks_deg(length))), profile, (), length)


def _track_through(knots: tuple[tuple[float, float], ...], length_deg: float) -> Track:
    """Return the start of a smooth track past these RAs and Decs, in Pal 5's plane."""
    points = np.column_stack(PAL5_PLANE.to_plane(*np.transpose(knots)))
    for _ in range(4):  # Cutting corners (Chaikin 1974) rounds the polygon off.
        cuts = np.stack([3 * points[:-1] + points[1:], points[:-1] + 3 * points[1:]], 1) / 4
        points = np.r_[points[:1], cuts.reshape(-1, 2), points[-1:]]
    along = np.r_[0, np.cumsum(np.hypot(*np.diff(points, axis=0).T))]
    return Track(*(np.interp(_marks_deg(length_deg), along, axis) for axis in points.T))


# The radii are typical of fits to Pal 5's SDSS stars. With the roots of the tails, 950 members lie
# within 0.13 deg.
PAL5_CLUSTER = KingCluster(core_radius_arcmin=3.4, tidal_radius_arcmin=11.0, stars=940)
# Most of M5's stars fall in the hole that crowding leaves.
M5_CLUSTER = KingCluster(core_radius_arcmin=0.44, tidal_radius_arcmin=23.6, stars=45_000)

# Beyond the S at the centre, the track follows Price-Whelan et al. 2019 and the widths follow
# Bonaca et al. 2020. The clumps lie where Zou et al. 2009 list them.
TAILS = (
    TrueTail(
        "north-east",
        _track_through(
            (
                (229.022, -0.112),
                (229.09, 0.13),
                (229.32, 0.36),
                (229.67, 0.61),
                (230.79, 1.42),
                (231.93, 2.20),
                (233.11, 2.92),
                (234.37, 3.52),
                (235.75, 3.94),
                (237.57, 4.94),
                (239.55, 5.71),
                (242.09, 6.75),
            ),
            length_deg=14.5,
        ),
        profile=(
            (0.0, 0, 0.05),
            (0.15, 300, 0.08),
            (0.5, 160, 0.11),
            (1.0, 160, 0.13),
            (3.5, 160, 0.14),
            (5.5, 110, 0.15),
            (6.5, 45, 0.16),
            (14.0, 35, 0.18),
            (14.5, 0, 0.18),
        ),
        clumps=(
            (0.95, 0.15, 0.4),
            (2.65, 0.15, 0.5),
            (3.35, 0.15, 0.6),
            (5.25, 0.15, 0.5),
            (7.2, 0.4, -0.6),
        ),
        main_length_deg=6.5,
        fainter_mag_per_deg=0.013,
    ),
    TrueTail(
        "south-west",
        _track_through(
            (
                (229.022, -0.112),
                (228.95, -0.35),
                (228.68, -0.60),
                (228.26, -1.01),
                (227.19, -1.90),
                (226.21, -2.92),
                (225.27, -4.00),
                (224.50, -5.00),
            ),
            length_deg=6.5,
        ),
        profile=(
            (0.0, 0, 0.05),
            (0.15, 300, 0.08),
            (0.5, 150, 0.11),
            (2.0, 150, 0.125),
            (3.0, 110, 0.17),
            (6.0, 100, 0.25),
            (6.5, 0, 0.25),
        ),
        clumps=((1.75, 0.15, 0.6), (2.7, 0.25, -0.4), (3.55, 0.15, 0.5)),
        main_length_deg=6.5,
        fainter_mag_per_deg=-0.022,
    ),
)
