"""Measures the simulated survey and the real SDSS files in the same way."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from skysieve.arrays import Bools, Floats
from skysieve.config.simulation import SimulatedStars
from skysieve.simulate.selection import point_sources
from skysieve.simulate.stars.clusters import TAILS
from skysieve.simulate.stars.conditions import PAL5_PLANE
from skysieve.simulate.stars.photometry import R_BAND
from skysieve.simulate.survey import Survey
from tools.calibration import real_files
from tools.calibration.real_files import Patch

CANDIDATE_RADIUS_DEG = 0.13
# The stretch of each tail that the real wide field covers, clear of the cluster's own hole.
TAIL_STRETCH_DEG = {"north-east": (1.3, 6.0), "south-west": (0.8, 3.8)}
_ON_TAIL_DEG, _OFF_TAIL_DEG = 0.25, (0.45, 1.2)
_TAIL_G_RANGE = (20.0, 22.5)
# The real file's holes and edges, and the simulation's fixed ones, as RA and Dec ranges.
_NOT_COMPARED = (
    (226.9, 230.1, -0.7, 0.6),
    (228.9, 236.0, 1.15, 2.4),
    (232.15, 232.5, 2.4, 2.66),
    (220.0, 236.0, -5.0, -2.95),
    (234.9, 240.0, -5.0, 15.0),
)


@dataclass(frozen=True)
class Files:
    """The real files, or the simulated stars that each would have selected."""

    ugr: Patch
    ugriz: Patch
    turnoff: Patch
    field: Patch

    @classmethod
    def real(cls, folder: Path) -> Self:
        m13 = real_files.m13(folder)
        return cls(
            _ugr_part(real_files.pal5_ugr(folder)),
            _ugriz_part(real_files.pal5_ugriz(folder)),
            real_files.pal5_turnoff(folder),
            m13[m13.radius > 0.6],
        )

    @classmethod
    def simulated(cls, seed: int = 0) -> Self:
        """Cut on type and shape as the workflow does, and then as each file was cut."""
        settings = SimulatedStars(simulate="pal5", ra=(224.01, 235.99), dec=(-4, 4.99), galaxies=0)
        survey = Survey(settings, seed)
        found = point_sources(survey.tables()[0])[0]
        stars = Patch(*survey.projection.to_plane(found.ra, found.dec), found.mags)
        u_g, g_r = stars.colours[:, :2].T
        return cls(
            _ugr_part(stars[real_files.is_blue(stars.colours)]),
            _ugriz_part(stars),
            stars[(g_r > 0.1) & (g_r < 0.3) & (u_g > 0.4) & (stars.mags[:, 1] > 16)],
            stars[(stars.radius > 0.6) & (stars.radius < 0.9)],
        )


def _ugr_part(stars: Patch) -> Patch:
    return stars[np.maximum(abs(stars.x), abs(stars.y)) < 0.27]


def _ugriz_part(stars: Patch) -> Patch:
    return stars[(abs(stars.x) < 0.21) & (abs(stars.y) < 0.098)]


def blue_counts(ugr: Patch) -> tuple[float, float]:
    """Return the blue field stars per square degree, and the candidates in excess of them."""
    per_deg2 = np.sum(ugr.radius > 0.17) / (0.54**2 - np.pi * 0.17**2)
    behind = per_deg2 * np.pi * CANDIDATE_RADIUS_DEG**2
    return float(per_deg2), float(np.sum(ugr.radius < CANDIDATE_RADIUS_DEG) - behind)


def separability(stars: Patch, colours: list[int], count: int = 400, neighbours: int = 15) -> float:
    """Return the chance that photometry ranks a central star above an outer one.

    The rank is the share of central stars among a star's nearest neighbours, itself left out.
    Equal numbers of both are drawn, so a larger file has no advantage.
    """
    features = np.c_[0.1 * stars.r, (stars.colours * [0.3, 1, 1, 0.5])[:, colours]]
    known = np.isfinite(features).all(axis=1)
    groups = [features[known & rows] for rows in (stars.radius < 0.06, stars.radius > 0.14)]
    rng, chances = np.random.default_rng(0), []
    for _ in range(10):
        drawn = np.concatenate([rng.choice(group, count, replace=False) for group in groups])
        votes = (KDTree(drawn).query(drawn, neighbours + 1)[1][:, 1:] < count).sum(axis=1)
        chances.append(np.sign(np.subtract.outer(votes[:count], votes[count:])).mean() / 2 + 0.5)
    return float(np.mean(chances))


@dataclass(frozen=True)
class TailStrength:
    offsets_deg: Floats
    per_deg2: Floats
    """Turn-off stars at each offset from the track."""
    errors: Floats
    field_per_deg2: float
    stars_per_deg: float
    stars_per_deg_error: float


def tail_strength(turnoff: Patch, name: str) -> TailStrength:
    """Count turn-off stars along a tail and beside it, over the sky that the real file covers."""
    tail = next(each for each in TAILS if each.name == name)
    track = tail.track.x, tail.track.y
    tree, (first, last) = KDTree(np.column_stack(track)), TAIL_STRETCH_DEG[name]
    dx, dy = map(np.gradient, track)

    def offsets(x: Floats, y: Floats) -> Floats:
        distance, nearest = tree.query(np.c_[x, y], distance_upper_bound=_OFF_TAIL_DEG[1])
        along = np.r_[tail.distance_deg, np.inf][nearest]
        keep = (along > first) & (along < last) & _compared(x, y)
        x, y, nearest = x[keep], y[keep], nearest[keep]
        side = dx[nearest] * (y - track[1][nearest]) - dy[nearest] * (x - track[0][nearest])
        return np.asarray(np.sign(side) * distance[keep])

    step = 0.025
    g = turnoff.mags[:, R_BAND - 1]
    stars = turnoff[(g > _TAIL_G_RANGE[0]) & (g < _TAIL_G_RANGE[1])]
    found = offsets(stars.x, stars.y)
    sky = offsets(*np.mgrid[-4.5:6.5:step, -4:5:step].reshape(2, -1))

    def count(within: Callable[[Floats], Bools]) -> tuple[float, float]:
        return float(within(found).sum()), float(within(sky).sum()) * step**2

    on, on_area = count(lambda offset: abs(offset) < _ON_TAIL_DEG)
    off, off_area = count(lambda offset: abs(offset) > _OFF_TAIL_DEG[0])
    length = on_area / (2 * _ON_TAIL_DEG)
    edges = np.linspace(-_OFF_TAIL_DEG[1], _OFF_TAIL_DEG[1], 16)
    counts, areas = np.histogram(found, edges)[0], np.histogram(sky, edges)[0] * step**2
    return TailStrength(
        (edges[1:] + edges[:-1]) / 2,
        counts / areas,
        np.sqrt(counts) / areas,
        off / off_area,
        (on - off * on_area / off_area) / length,
        float(np.sqrt(on + off * (on_area / off_area) ** 2)) / length,
    )


def _compared(x: Floats, y: Floats) -> Bools:
    ra, dec = PAL5_PLANE.to_sky(x, y)
    inside = [(ra > w) & (ra < e) & (dec > s) & (dec < n) for w, e, s, n in _NOT_COMPARED]
    return np.asarray(~np.any(inside, axis=0))


def difficulty(files: Files) -> dict[str, float]:
    """Return the numbers that say how hard the cluster and its tails are to find."""
    field, members = blue_counts(files.ugr)
    tails = [tail_strength(files.turnoff, name) for name in TAIL_STRETCH_DEG]
    per_deg = np.mean([tail.stars_per_deg for tail in tails])
    error = np.linalg.norm([tail.stars_per_deg_error for tail in tails]) / len(tails)
    return {
        "blue_field_per_deg2": field,
        "blue_members": members,
        "separability_ugr": separability(files.ugr, [0, 1]),
        "separability_gri": separability(files.ugriz, [1, 2], count=150),
        "turnoff_field_per_deg2": float(np.mean([tail.field_per_deg2 for tail in tails])),
        "tail_turnoff_stars_per_deg": float(per_deg),
        "tail_signal_to_noise": float(per_deg / error),
    }
