"""Debris sprayed along a cluster's orbit with gala, in a family of plausible Galaxies."""

from collections.abc import Iterator
from dataclasses import dataclass

import astropy.units as u
import gala.dynamics as gd
import gala.potential as gp
import numpy as np
from astropy.coordinates import ICRS, Galactocentric
from gala.dynamics.mockstream import (
    ChenStreamDF,
    FardalStreamDF,
    LagrangeCloudStreamDF,
    MockStreamGenerator,
)
from gala.units import galactic
from scipy.special import ndtri

from skysieve.arrays import Bools, Floats
from skysieve.config.tails import Cluster
from skysieve.sky.frame import unit_vectors
from skysieve.tails.orbit import SUN_KMS

# gala's MilkyWayPotential (Price-Whelan 2017), with logarithmic scatters that span published fits.
_DISC_MSUN, _DISC_SCATTER = 6.8e10, 0.12
_HALO_MSUN, _HALO_SCATTER = 5.4e11, 0.25
_HALO_FLATTENING, _FLATTENING_SCATTER = 0.95, 0.12
# Twice the usual quoted error of a globular cluster's distance.
_DISTANCE_SCATTER = 0.04
_MOTION_ERROR_MAS_YR, _VELOCITY_ERROR_KMS = 0.03, 2.0
# Of the halo's clusters along the line of sight, in the Galaxy's frame.
_HALO_DISPERSION_KMS = 120.0
# A known mass is today's, from an assumed mass-to-light ratio. Else take the globular clusters'.
_MASS_SCATTER, _USUAL_MASS_MSUN, _USUAL_MASS_SCATTER = 0.5, 1e5, 1.2
# A cluster was heavier when it shed its stars.
_FORMER_MASS = 1.5
# How long stars have been leaving. Older debris has mostly left a field of 10 or 20 degrees.
_AGE_MYR, _AGE_SCATTER = 1700.0, 0.45
_STEPS, _RELEASE_EVERY, _RELEASED = 500, 2, 4
# The dispersion of a usual cluster's outskirts.
_ESCAPE_KMS = 2.0
_CLUSTER_SCALE_KPC = 0.004
_MAS_YR = u.mas / u.yr


@dataclass(frozen=True)
class Particles:
    ra: Floats
    dec: Floats
    motion: Floats
    """pmra and pmdec."""
    modulus: Floats
    """The distance modulus, less the cluster's."""
    leading: Bools
    age_myr: Floats


def spray_family(cluster: Cluster, count: int, seed: int) -> Iterator[Particles]:
    """The cluster needs a distance and a motion. An unknown velocity or mass is drawn too."""
    rng = np.random.default_rng(seed)
    # A Latin hypercube of normal deviates covers each unknown evenly with few sprays.
    deviates = rng.permuted(np.tile(ndtri((np.arange(count) + 0.5) / count), (9, 1)), axis=1)
    for number, drawn in enumerate(deviates.T):
        yield _spray(cluster, drawn, number, np.random.RandomState([seed, number]))


def _galaxy(disc: float, halo: float, flattening: float) -> gp.Hamiltonian:
    parts = {
        "bulge": gp.HernquistPotential(5e9, 1.0, units=galactic),
        "disc": gp.MiyamotoNagaiPotential(
            _DISC_MSUN * np.exp(_DISC_SCATTER * disc), 3.0, 0.28, units=galactic
        ),
        "halo": gp.NFWPotential(
            _HALO_MSUN * np.exp(_HALO_SCATTER * halo),
            15.62,
            c=_HALO_FLATTENING + _FLATTENING_SCATTER * flattening,
            units=galactic,
        ),
    }
    return gp.Hamiltonian(gp.CCompositePotential(**parts))


def _velocity_kms(cluster: Cluster, deviate: float) -> float:
    if cluster.radial_velocity_kms is not None:
        return cluster.radial_velocity_kms + _VELOCITY_ERROR_KMS * deviate
    at_rest = -SUN_KMS @ unit_vectors(cluster.ra, cluster.dec)
    return float(at_rest + _HALO_DISPERSION_KMS * deviate)


def _spray(cluster: Cluster, drawn: Floats, number: int, rng: np.random.RandomState) -> Particles:
    assert cluster.distance_kpc is not None
    distance = cluster.distance_kpc * np.exp(_DISTANCE_SCATTER * drawn[0])
    error = _MOTION_ERROR_MAS_YR * drawn[1:3]
    pmra, pmdec = (np.array([cluster.pmra, cluster.pmdec]) + error) * _MAS_YR
    now = ICRS(
        ra=cluster.ra * u.deg,
        dec=cluster.dec * u.deg,
        distance=distance * u.kpc,
        pm_ra_cosdec=pmra,
        pm_dec=pmdec,
        radial_velocity=_velocity_kms(cluster, drawn[3]) * u.km / u.s,
    ).transform_to(Galactocentric())
    scatter = _MASS_SCATTER if cluster.mass_msun else _USUAL_MASS_SCATTER
    mass = _FORMER_MASS * (cluster.mass_msun or _USUAL_MASS_MSUN) * np.exp(scatter * drawn[4])
    # Three recipes: Fardal et al. (2015), then two that need the cluster's own pull.
    pull = gp.PlummerPotential(mass, _CLUSTER_SCALE_KPC, units=galactic) if number % 3 else None
    if not pull:
        recipe = FardalStreamDF(gala_modified=False, random_state=rng)
    elif number % 3 == 1:  # Chen et al. (2025).
        recipe = ChenStreamDF(random_state=rng)
    else:  # Gibbons et al. (2014).
        spread = _ESCAPE_KMS * np.cbrt(mass / _USUAL_MASS_MSUN) * u.km / u.s
        recipe = LagrangeCloudStreamDF(spread, random_state=rng)
    stream, _ = MockStreamGenerator(recipe, _galaxy(*drawn[5:8]), pull).run(
        gd.PhaseSpacePosition(now.data),
        mass * u.Msun,
        release_every=_RELEASE_EVERY,
        n_particles=_RELEASED,
        dt=-_AGE_MYR * np.exp(_AGE_SCATTER * drawn[8]) / _STEPS,
        n_steps=_STEPS,
        Integrator="leapfrog",
    )
    sky = stream.to_coord_frame(ICRS(), galactocentric_frame=Galactocentric())
    motion = np.array([sky.pm_ra_cosdec.to_value(_MAS_YR), sky.pm_dec.to_value(_MAS_YR)])
    return Particles(
        sky.ra.deg,
        sky.dec.deg,
        motion - error[:, None],  # The catalogue's own error is shared by the cluster's debris.
        5 * np.log10(sky.distance.kpc / distance),
        stream.lead_trail == "l",
        -stream.release_time.to_value(u.Myr),
    )
