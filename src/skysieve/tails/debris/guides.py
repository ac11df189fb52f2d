"""Where a cluster's debris may lie: sprays, the same turned off their tracks, and blind ribbons."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from skysieve.arrays import Floats
from skysieve.sky.frame import StreamFrame
from skysieve.tails.debris.strands import NODE_DEG, Strands, nodes_between

if TYPE_CHECKING:
    from skysieve.tails.debris.spray import Particles

Kind = Literal["spray", "turned", "blind"]

# The chance, before the data are seen, that each kind describes the debris best.
_PRIOR = {"spray": 0.7, "turned": 0.15, "blind": 0.15}
# A tail's motion changes along it. With no orbit it may by this much per degree, at 1 sigma: about
# what Palomar 5's does, and more for a fast cluster.
_DRIFT_MAS_YR_DEG, _DRIFT_SHARE_PER_DEG = 0.05, 0.02
# Each blind ribbon opens by this many degrees per degree: tails, fans, and a round cloud.
_OPENINGS = (0.04, 0.15, 0.6)
_LEAST_BLIND_WIDTH_DEG = 0.1
# Turned sprays are blurred by half a step, so that a tail between two of them is still matched.
_TURN_STEP_DEG, _MOST_TURN_DEG, _TURNED_SPRAYS = 5.0, 30.0, 2
# Each spray also stands for a cluster that began to shed later, at no further cost.
_AGE_SHARES = (1.0, 0.65)
# A section rests on the nearest so many particles, which fix its width to about 10%.
_SECTION_PARTICLES = 40
# A strand with twice this many is split into young and old debris, which lie apart in a fan.
_STRAND_PARTICLES = 150
# Debris more than three times nearer or farther is of another turn of the orbit.
_MOST_MODULUS = 2.4
# In deg, mas/yr and magnitudes: no section is taken to be colder.
_LEAST_SPREAD = np.array([0.03, 0.02, 0.02, 0.02])
# Counts in the part of a cluster that Gaia sees rise by about this many dex a magnitude.
_COUNT_SLOPE = 0.4


@dataclass(frozen=True)
class Guide:
    kind: Kind
    prior: float
    strands: Strands


def drift_mas_yr(motion: Floats, distance_deg: Floats) -> Floats:
    per_deg = _DRIFT_MAS_YR_DEG + _DRIFT_SHARE_PER_DEG * np.hypot(*motion[:2])
    return np.asarray(per_deg * np.abs(distance_deg))


def list_guides(
    sprays: Iterable["Particles"], frame: StreamFrame, motion: Floats, reach_deg: float
) -> tuple[Guide, ...]:
    """`frame` starts at the cluster, and `motion` is the cluster's along its axes."""
    phi1 = nodes_between(-reach_deg, reach_deg)
    whole = list(sprays)
    shed = (_as_strands(each, share, frame, phi1) for share in _AGE_SHARES for each in whole)
    sprayed = list(filter(None, shed))
    kinds: dict[Kind, list[Strands]] = {
        "spray": sprayed,
        "turned": [each for spray in sprayed[:_TURNED_SPRAYS] for each in _turned(spray, motion)],
        "blind": list(_blind(frame, phi1, motion)),
    }
    total = sum(_PRIOR[kind] for kind, family in kinds.items() if family)
    return tuple(
        Guide(kind, _PRIOR[kind] / total / len(family), replace(s, table=s.table.astype("f4")))
        for kind, family in kinds.items()
        for s in family
    )


def _turned(spray: Strands, motion: Floats) -> Iterator[Strands]:
    across = np.radians(_TURN_STEP_DEG / 2) * spray.phi1
    blurred = spray.with_sections(
        spray.sections.blurred(across, drift_mas_yr(motion, spray.phi1) / 4)
    )
    for angle in np.arange(_TURN_STEP_DEG, _MOST_TURN_DEG + 1, _TURN_STEP_DEG):
        yield from (replace(blurred, frame=spray.frame.turned(side * angle)) for side in (1, -1))


def _blind(frame: StreamFrame, phi1: Floats, motion: Floats) -> Iterator[Strands]:
    dispersion = np.hypot(0.1, drift_mas_yr(motion, phi1))
    for opening in _OPENINGS:
        width = _LEAST_BLIND_WIDTH_DEG + opening * np.abs(phi1)
        for angle in np.linspace(0, 180, round(np.pi / 2 / opening), endpoint=False):
            yield Strands.ribbon(frame.turned(angle), phi1, motion, width, dispersion)


def _as_strands(
    particles: "Particles", age_share: float, motions: StreamFrame, phi1: Floats
) -> Strands | None:
    """Return None if too few of the particles are in reach."""
    ra, dec = particles.ra, particles.dec
    x, y = motions.from_sky(ra, dec)
    # Those just out of reach are kept, so that the sections at the ends are not one-sided.
    near = (np.hypot(x, y) < 1.3 * phi1[-1]) & (np.abs(particles.modulus) < _MOST_MODULUS)
    near &= particles.age_myr <= age_share * particles.age_myr.max()
    # The frame follows the debris' long axis, with phi1 still rising toward the motion.
    frame = motions.turned(np.angle(np.sum((x + 1j * y)[near] ** 2), deg=True) / 2)
    along, across = frame.from_sky(ra, dec)
    motion = np.einsum("ijn,jn->in", motions.motion_rotation(ra, dec), particles.motion)
    values = np.array([across, *motion, particles.modulus])
    visible = 10 ** (-_COUNT_SLOPE * np.clip(particles.modulus, -1, None))
    tables, sides = [], []
    for side, of_side in ((1, particles.leading), (-1, ~particles.leading)):
        rows = np.flatnonzero(near & of_side)
        if len(rows) >= _SECTION_PARTICLES:
            by_age = rows[np.argsort(particles.age_myr[rows])]
            for part in np.array_split(by_age, 1 + (len(rows) >= 2 * _STRAND_PARTICLES)):
                tables.append(_sections(along[part], values[:, part], visible[part], phi1))
                sides.append(side)
    if not tables:
        return None
    strands = Strands(frame, phi1, np.stack(tables, axis=1), np.array(sides, float))
    own = strands.sections
    return strands.with_sections(own._replace(middle=strands.mean(own.centre)))


def _sections(along: Floats, values: Floats, visible: Floats, phi1: Floats) -> Floats:
    """Return `Sections`: a line and the scatter about it, for the particles near each node."""
    offsets = along - phi1[:, None]
    nearest = np.partition(np.abs(offsets), _SECTION_PARTICLES - 1, axis=1)
    window = np.maximum(nearest[:, _SECTION_PARTICLES - 1], 0.3 + 0.08 * np.abs(phi1))[:, None]
    weights = visible * np.exp(-0.5 * (offsets / window) ** 2)
    design = np.stack([np.ones_like(offsets), offsets / window], axis=1)
    weights /= weights.sum(axis=1, keepdims=True)
    weighted = design * weights[:, None]
    normal = weighted @ design.transpose(0, 2, 1) + np.diag([0, 1e-4])
    lines = np.linalg.solve(normal, weighted @ values.T)
    residuals = values - lines.transpose(0, 2, 1) @ design
    scatter = (residuals * weights[:, None]) @ residuals.transpose(0, 2, 1)
    scatter = (scatter + np.diag(_LEAST_SPREAD**2)).transpose(1, 2, 0)
    width = np.sqrt(scatter[0, 0])
    shear = scatter[0, 1:] / width
    left = scatter[1:, 1:] - shear[:, None] * shear
    kernel = 2 * NODE_DEG + 0.12 * np.abs(along)
    density = np.exp(-0.5 * (offsets / kernel) ** 2) @ (visible / kernel) / np.sqrt(2 * np.pi)
    centre, *means = lines[:, 0].T
    rest = left[0, 0], left[1, 1], left[0, 1], left[0, 2], left[1, 2]
    return np.array(
        [density, centre, width, centre, *means, *shear, *rest, 1 + 0 * width, 0 * width]
    )
