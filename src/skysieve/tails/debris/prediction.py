"""What is expected of a cluster's debris, and of the field around it, before any is sought."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from skysieve.arrays import Floats
from skysieve.config.tails import Cluster, TailsSettings
from skysieve.sky.draws import position_draws
from skysieve.sky.frame import StreamFrame
from skysieve.sky.projection import position_angle_deg
from skysieve.storage import Record
from skysieve.tails.astrometry.measurements import PHOTOMETRY, AstrometricStars
from skysieve.tails.astrometry.model import MovingCluster
from skysieve.tails.debris.field_motions import MOST_FIELD_STARS, FieldMotions, in_frame
from skysieve.tails.debris.guides import Guide, drift_mas_yr, list_guides
from skysieve.tails.debris.picks import Sieve
from skysieve.tails.field import Field
from skysieve.tails.methods import METHODS
from skysieve.tails.orbit import SkyOrbit, sky_orbit
from skysieve.tails.sample import Sample
from skysieve.tails.stream.grown import GrownStream

if TYPE_CHECKING:
    from skysieve.tails.debris.spray import Particles

# They take about as long as the networks, which train meanwhile.
_SPRAYS = 32
# In cluster radii. Nearer than this, debris cannot be told from the cluster's own outskirts.
_START_RADII = 1.5
# With less sky than this beyond the start, a catalogue is a cone for the cluster itself.
_LEAST_ROOM_DEG = 1.0
# Farther out a spray says little, since small errors in the Galaxy have grown large.
_FARTHEST_DEG = 30.0
# One to a fold. Fewer say nothing of the sequence.
_LEAST_MEMBERS = 5
_RING_DEG = 0.5
_OFF_SEQUENCE_FAVOUR = 0.04


@dataclass(frozen=True)
class Prediction(Record):
    orbit: SkyOrbit | None = None
    guides: tuple[Guide, ...] = ()
    sieve: Sieve | None = None
    """None unless debris is to be sought with the stars' motions."""
    start_deg: float = 0.0
    notes: tuple[str, ...] = ()
    stream: GrownStream | None = None
    """For a stream, the growth takes the place of the orbit and the guides."""

    def sieve_for(self, method: str) -> Sieve | None:
        return self.sieve if METHODS[method].uses_astrometry else None


def predict_debris(field: Field, sample: Sample, settings: TailsSettings, seed: int) -> Prediction:
    cluster = settings.cluster
    assert cluster is not None
    if moving := field.moving:
        pmra, pmdec = map(float, moving.motion.mean[:2])
        cluster = cluster.model_copy(update={"pmra": pmra, "pmdec": pmdec})
    start, reach = _START_RADII * field.cluster_radius_deg, min(field.reach_deg, _FARTHEST_DEG)
    orbit = sky_orbit(cluster, reach)
    if moving is None or sample.picked is None or sample.picked.sum() < _LEAST_MEMBERS:
        return Prediction(orbit)
    start = max(start, _jacobi_radius_deg(cluster))
    if reach - start < _LEAST_ROOM_DEG:
        return Prediction(orbit)

    heading = orbit.heading_deg if orbit else position_angle_deg(pmra, pmdec)
    frame = StreamFrame.through(cluster.ra, cluster.dec, heading)
    motion = frame.motion_rotation(cluster.ra, cluster.dec) @ moving.motion.mean[:2]
    guides = list_guides(_sprays(cluster, seed), frame, motion, reach)
    parallax, radii = float(moving.motion.mean[3]), field.grid.radii_deg()
    places = np.arange(-reach - _RING_DEG, reach + 2 * _RING_DEG, _RING_DEG)
    sieve = Sieve(
        moving.colour,
        _fit_field(sample, moving, frame, seed),
        (field.usable * ((radii > start) & (radii < reach))).astype("f4"),
        parallax,
        1 / cluster.distance_kpc if cluster.distance_kpc else max(parallax, 0),
        places,
        np.vstack(
            [motion[:, None] + 0 * places, _spreads(guides, motion, np.abs(places)), 0 * places]
        ),
    )
    return Prediction(orbit, guides, sieve, start, (_how_guided(cluster, guides, start),))


def _jacobi_radius_deg(cluster: Cluster) -> float:
    """Return 0 if it is not known."""
    state = cluster.distance_kpc, cluster.pmra, cluster.pmdec, cluster.radial_velocity_kms
    known = [each for each in state if each is not None]
    if len(known) < len(state) or cluster.mass_msun is None:
        return 0
    from skysieve.tails.structure.galaxy import Orbit  # Most jobs only read a prediction.

    radius_pc = Orbit.observed(cluster.ra, cluster.dec, *known).jacobi_radius_pc(cluster.mass_msun)
    return float(np.degrees((radius_pc or 0) / 1000 / known[0]))


def _sprays(cluster: Cluster, seed: int) -> Iterable["Particles"]:
    if cluster.distance_kpc is None:
        return ()
    from skysieve.tails.debris.spray import spray_family  # Spares other runs gala's import.

    return spray_family(cluster, _SPRAYS, seed)


def _how_guided(cluster: Cluster, guides: tuple[Guide, ...], start_deg: float) -> str:
    sought = f"Debris is sought beyond {start_deg:.2f} deg, with the stars' motions and photometry"
    if cluster.distance_kpc is None:
        return f"{sought}. The search is blind, since tails.cluster has no distance_kpc."
    if guides[0].kind == "blind":
        return f"{sought}. The search is blind, since sprayed debris does not stay in the field."
    sought += ", guided by the cluster's orbit in a family of Galaxies."
    if cluster.radial_velocity_kms is None:
        return f"{sought} With no radial velocity given, it averages over those of the halo."
    return sought


def _fit_field(
    sample: Sample, moving: MovingCluster, frame: StreamFrame, seed: int
) -> FieldMotions:
    """Favour stars with the cluster's colours, so that the Gaussians go where they matter."""
    stars = sample.field[: 4 * MOST_FIELD_STARS]
    measured, favour = AstrometricStars.of(stars, moving.colour), np.ones(len(stars))
    if moving.sequence:
        magnitude, both = moving.sequence.log_densities(*measured.part(PHOTOMETRY))
        # The colour's density given the magnitude, which is over 3 on the sequence.
        favour = np.minimum(_OFF_SEQUENCE_FAVOUR + np.exp(both - magnitude) / 3, 1)
    chance = favour * MOST_FIELD_STARS / favour.sum()
    drawn = position_draws(stars.ra, stars.dec, seed, "field motions") < chance
    return FieldMotions.fit(in_frame(measured[drawn], frame), frame)


def _spreads(guides: tuple[Guide, ...], motion: Floats, radii_deg: Floats) -> Floats:
    """Return the mean squares of the debris' motions about the cluster's, at each radius."""
    totals, counts = np.zeros((3, len(radii_deg))), np.zeros(len(radii_deg))
    for strands in (each.strands for each in guides if each.kind == "spray"):
        own = strands.sections.blurred(np.inf, 0)
        first, second = own.motion1 - motion[0], own.motion2 - motion[1]
        squares = own.variance1 + first**2, own.variance2 + second**2
        radius = np.hypot(strands.phi1, np.hypot(own.centre, strands.sections.width))
        weights = np.exp(-0.5 * ((radius[..., None] - radii_deg) / _RING_DEG) ** 2)
        weights *= (own.density / own.density.sum())[..., None]
        totals += np.tensordot(np.array([*squares, own.covariance + first * second]), weights, 2)
        counts += weights.sum(axis=(0, 1))
    drift = drift_mas_yr(motion, radii_deg) * (0.5 if counts.any() else 1)
    return np.asarray(totals / (counts + 1e-6) + np.outer([1, 1, 0], 0.1**2 + drift**2))
