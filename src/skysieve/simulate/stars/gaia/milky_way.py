"""The field: two discs and a halo, with the shapes of Juric et al. (2008), and quasars."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from skysieve.arrays import Floats
from skysieve.simulate.stars.gaia import sequences
from skysieve.simulate.stars.gaia.observing import FAINT_MAG, with_light
from skysieve.simulate.stars.gaia.space import (
    SUN_KMS,
    SUN_KPC,
    TO_GALACTIC,
    Patch,
    direction_of,
    modulus_to_kpc,
    seen_from_the_sun,
)

_STEP_MAG = 0.2
_MODULI = np.arange(2, 20, _STEP_MAG)
_SUN_RADIUS_KPC = -SUN_KPC[0, 0]
QUASARS_PER_DEG2 = 35.0


@dataclass(frozen=True)
class GalaxyPart:
    name: str
    sequence: sequences.StarSequence
    per_kpc3: float
    """At the Sun, for each star of the sequence's knots."""
    shape: Callable[[Floats, Floats], Floats]
    """The relative density at a cylindrical radius and a height."""
    rotation_kms: float
    lag_kms_per_kpc: float
    """Stars rotate more slowly away from the plane."""
    dispersions_kms: tuple[float, float, float]
    """Outward, along the rotation, and upward."""
    heating_per_kpc: float = 0.0

    def per_deg2(self, directions: Floats) -> Floats:
        """Return the stars above the survey's limit, by direction and step of distance."""
        distance = modulus_to_kpc(_MODULI)
        x, y, z = (TO_GALACTIC @ directions)[..., None] * distance + SUN_KPC[..., None]
        volume = np.radians(1) ** 2 * distance**3 * _STEP_MAG * np.log(10) / 5
        visible = self.per_kpc3 * self.sequence.brighter_than(FAINT_MAG - _MODULI)
        return np.asarray(self.shape(np.hypot(x, y), np.abs(z)) * volume * visible)

    def velocities(self, position: Floats, rng: np.random.Generator) -> Floats:
        x, y, z = TO_GALACTIC @ position + SUN_KPC
        height, radius = np.minimum(np.abs(z), 4), np.hypot(x, y)
        # Student's t gives the heavy wings that a mixture of ages has.
        outward, forward, upward = rng.standard_t(12, position.shape) * np.outer(
            self.dispersions_kms, 1 + self.heating_per_kpc * height
        )
        # The asymmetric drift: stars on the most eccentric orbits lag the most.
        forward -= self.lag_kms_per_kpc * height + (self.rotation_kms > 100) * outward**2 / 500
        forward += self.rotation_kms
        in_plane = np.array([outward * x + forward * y, outward * y - forward * x]) / radius
        return np.asarray(TO_GALACTIC.T @ (np.vstack([in_plane, upward]) - SUN_KMS))


def _disc(length_kpc: float, height_kpc: float) -> Callable[[Floats, Floats], Floats]:
    return lambda radius, z: np.exp((_SUN_RADIUS_KPC - radius) / length_kpc - z / height_kpc)


def _halo(radius: Floats, z: Floats) -> Floats:
    """A flattened power law, with a core, that steepens beyond 27 kpc."""
    flattened = np.sqrt(1 + radius**2 + (z / 0.64) ** 2)
    return np.asarray((flattened / _SUN_RADIUS_KPC) ** -2.77 / np.maximum(flattened / 27, 1))


GALAXY_PARTS = (
    GalaxyPart("thin disc", sequences.THIN_DISC, 8000, _disc(2.6, 0.3), 228, 18, (30, 19, 15), 0.4),
    GalaxyPart(
        "thick disc", sequences.THICK_DISC, 450, _disc(3.6, 0.9), 205, 22, (52, 36, 34), 0.1
    ),
    # Half of the halo is on radial orbits.
    GalaxyPart("halo", sequences.HALO, 6, _halo, 25, 0, (115, 100, 95)),
    GalaxyPart("halo", sequences.HALO, 6, _halo, 0, 0, (165, 50, 65)),
)


def scatter_over(
    patch: Patch, per_deg2: Floats, rng: np.random.Generator
) -> tuple[Floats, np.ndarray]:
    """Draw directions from densities shaped (cells, steps), and return each one's step too."""
    along, across, side = patch.cells()
    within = np.cumsum(per_deg2 * side**2 * np.cos(np.radians(across))[:, None])
    ranks = np.sort(rng.uniform(0, within[-1], rng.poisson(within[-1])))
    cell, step = np.divmod(within.searchsorted(ranks), per_deg2.shape[1])
    jitter = side * (rng.random((2, len(cell))) - 0.5)
    return patch.directions(along[cell] + jitter[0], across[cell] + jitter[1]), step


def field_per_deg2(directions: Floats) -> Floats:
    stars = sum(part.per_deg2(directions).sum(axis=1) for part in GALAXY_PARTS)
    return np.asarray(QUASARS_PER_DEG2 + stars)


def galactic_field(patch: Patch, density: float, rng: np.random.Generator) -> pd.DataFrame:
    """Draw the noise-free field over a little more than the patch."""
    return pd.concat(_field_parts(patch, density, rng), ignore_index=True)


def _field_parts(patch: Patch, density: float, rng: np.random.Generator) -> Iterator[pd.DataFrame]:
    cells = patch.directions(*patch.cells()[:2])
    for part in GALAXY_PARTS:
        directions, step = scatter_over(patch, density * part.per_deg2(cells), rng)
        position = directions * modulus_to_kpc(
            _MODULI[step] + _STEP_MAG * (rng.random(len(step)) - 0.5)
        )
        stars = seen_from_the_sun(position, part.velocities(position, rng))
        yield with_light(stars, part.sequence, rng).assign(component=part.name)
    even = np.full((cells.shape[1], 1), density * QUASARS_PER_DEG2)
    ra, dec = direction_of(scatter_over(patch, even, rng)[0])
    yield pd.DataFrame({"ra": ra, "dec": dec}).assign(
        true_pmra=0.0,
        true_pmdec=0.0,
        true_modulus=np.inf,
        g=FAINT_MAG - rng.exponential(0.75, len(ra)),
        colour=0.3 + rng.gamma(3, 0.12, len(ra)),
        component="quasar",
    )
