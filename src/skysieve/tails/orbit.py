"""A cluster's orbit as it is seen on the sky, and which way is forward."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from skysieve.arrays import Floats
from skysieve.config.tails import Cluster
from skysieve.sky.frame import local_axes, unit_vectors
from skysieve.sky.projection import position_angle_deg
from skysieve.tails.astrometry.motion import KMS_PER_MAS_YR_KPC

Side = Literal["leading", "trailing"]

SUN_KMS = 246.0 * unit_vectors(313.9, 47.7)
"""The Sun's velocity about the Galaxy in ICRS axes, as Astropy's Galactocentric frame has it."""
_GALACTIC_CENTRE = unit_vectors(266.405, -28.936)
# A tail that lies farther than this from the line of motion is not given a side.
_ALONG_MOTION_DEG = 60.0


@dataclass(frozen=True)
class SkyOrbit:
    heading_deg: float
    """The position angle of the cluster's motion, with the Sun's own taken out."""
    centre_angle_deg: float
    """That of the Galactic centre."""
    path: Floats | None
    """From past to future: RA, Dec, pmra, pmdec, and the distance modulus less today's."""

    def side_toward(self, angle_deg: float) -> Side | None:
        turned = abs((angle_deg - self.heading_deg + 180) % 360 - 180)
        if min(turned, 180 - turned) > _ALONG_MOTION_DEG:
            return None
        return "leading" if turned < 90 else "trailing"


def sky_orbit(cluster: Cluster, reach_deg: float) -> SkyOrbit | None:
    """The heading needs a distance and a motion, and the path a radial velocity too."""
    distance, pmra, pmdec = cluster.distance_kpc, cluster.pmra, cluster.pmdec
    if distance is None or pmra is None or pmdec is None:
        return None
    axes = local_axes(cluster.ra, cluster.dec)[:2]
    velocity = axes @ SUN_KMS + KMS_PER_MAS_YR_KPC * distance * np.array([pmra, pmdec])
    path = None
    if (speed := cluster.radial_velocity_kms) is not None:
        from skysieve.tails.structure.galaxy import Orbit  # Most jobs only read an orbit.

        orbit = Orbit.observed(cluster.ra, cluster.dec, distance, pmra, pmdec, speed)
        path = orbit.on_sky(distance * np.radians(reach_deg) * 2)
        path[4] = 5 * np.log10(path[4] / distance)
    return SkyOrbit(
        position_angle_deg(*velocity), position_angle_deg(*axes @ _GALACTIC_CENTRE), path
    )
