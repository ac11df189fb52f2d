"""A cluster's debris, in a Galaxy and by a recipe that the search does not use."""

from dataclasses import dataclass
from typing import Any, Self

import astropy.units as u
import gala.dynamics as gd
import gala.potential as gp
import numpy as np
import pandas as pd
from gala.units import galactic
from scipy.spatial.transform import Rotation

from skysieve.arrays import Floats
from skysieve.simulate.stars.gaia.globular import Globular
from skysieve.simulate.stars.gaia.space import SUN_KMS, SUN_KPC, TO_GALACTIC, seen_from_the_sun

_KMS = u.km / u.s
_STEP_MYR = 1.5


@dataclass(frozen=True)
class StrippingHistory:
    """A Plummer bulge, a disc, and a triaxial logarithmic halo."""

    disc_msun: float
    circular_kms: float
    """At the Sun. It sets the halo's mass."""
    halo_core_kpc: float
    halo_axis_ratios: tuple[float, float]
    """Of the potential, in the plane and toward the pole."""
    halo_angle_rad: float
    duration_myr: float
    release_kms: float
    """The dispersion of the stars as they leave the Lagrange points."""

    @classmethod
    def draw(cls, cluster: Globular, rng: np.random.Generator) -> Self:
        return cls(
            rng.uniform(5.5e10, 7.5e10),
            rng.uniform(225, 240),
            rng.uniform(5, 10),
            (rng.uniform(0.9, 1.1), rng.uniform(0.85, 1.1)),
            rng.uniform(0, np.pi),
            rng.uniform(2000, 3500),
            rng.uniform(0.8, 1.4) * (cluster.mass_msun / 1e5) ** (1 / 3),
        )

    def potential(self) -> Any:
        def galaxy(halo_kms: float) -> Any:
            in_plane, polar = self.halo_axis_ratios
            shape = {"r_h": self.halo_core_kpc, "q1": in_plane, "q3": polar}
            return gp.CCompositePotential(
                bulge=gp.PlummerPotential(m=9e9, b=0.5, units=galactic),
                disc=gp.MiyamotoNagaiPotential(m=self.disc_msun, a=3.6, b=0.3, units=galactic),
                halo=gp.LogarithmicPotential(
                    v_c=halo_kms * _KMS, phi=self.halo_angle_rad, units=galactic, **shape
                ),
            )

        light, heavy = (
            galaxy(speed).circular_velocity(SUN_KPC).to_value(_KMS)[0] ** 2 for speed in (100, 200)
        )
        squared = 100**2 + (200**2 - 100**2) * (self.circular_kms**2 - light) / (heavy - light)
        return galaxy(np.sqrt(squared))

    def tracers(
        self, cluster: Globular, pairs: int, turn_deg: float, rng: np.random.Generator
    ) -> pd.DataFrame:
        """Release pairs of stars, mostly near pericentre, and return where they are today."""
        position, velocity = cluster.centre.vectors
        today = gd.PhaseSpacePosition(
            (TO_GALACTIC @ position + SUN_KPC)[:, 0] * u.kpc,
            (TO_GALACTIC @ velocity + SUN_KMS)[:, 0] * _KMS,
        )
        galaxy = gp.Hamiltonian(self.potential())
        steps = {"dt": -_STEP_MYR, "n_steps": round(self.duration_myr / _STEP_MYR)}
        options = steps | {"Integrator": "leapfrog"}
        radii = np.linalg.norm(galaxy.integrate_orbit(today, **options).xyz.value, axis=0)[::-1]
        rate = radii**-3
        release = gd.mockstream.LagrangeCloudStreamDF(
            self.release_kms * _KMS, random_state=np.random.RandomState(rng.integers(2**32))
        )
        stream, moved = gd.mockstream.MockStreamGenerator(release, galaxy).run(
            today,
            cluster.mass_msun * u.Msun,
            n_particles=rng.multinomial(pairs, rate / rate.sum()),
            **options,
        )
        # Offsets from the integrated cluster, so that the integrator's error moves no tail off it.
        turn = Rotation.from_rotvec(
            -np.radians(turn_deg) * position[:, 0] / np.linalg.norm(position)
        )

        def offsets(stars: Floats, centre: Floats) -> Floats:
            return np.asarray(turn.as_matrix() @ TO_GALACTIC.T @ (stars - centre.reshape(3, 1)))

        stars = seen_from_the_sun(
            position + offsets(stream.xyz.to_value(u.kpc), moved.xyz.to_value(u.kpc)),
            velocity + offsets(stream.v_xyz.to_value(_KMS), moved.v_xyz.to_value(_KMS)),
        )
        # A star with less energy than the cluster has a shorter period, and draws ahead.
        ahead = galaxy.energy(stream) < galaxy.energy(moved)
        return stars.assign(side=np.where(ahead, "leading", "trailing"), component="debris")
