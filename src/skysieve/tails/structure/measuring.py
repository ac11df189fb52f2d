"""Everything under `structure` in summary.json."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from skysieve.arrays import Floats
from skysieve.config.tails import Cluster
from skysieve.sky.images import SkyImage
from skysieve.tails.field import Field
from skysieve.tails.king import KingAnalysis
from skysieve.tails.king_result import Measured
from skysieve.tails.structure.density_map import density_map
from skysieve.tails.structure.galaxy import GALAXY, Orbit
from skysieve.tails.structure.profiles import (
    half_number_radius,
    log_concentration,
    outer_slope,
    plummer_radius,
)
from skysieve.tails.structure.shape import measure_shape

_FITTED = (
    "half_number_radius_arcmin",
    "ellipticity",
    "position_angle_deg",
    "outer_slope",
    "plummer_radius_arcmin",
    "log_concentration",
)
_TIDAL = (
    "jacobi_radius_pc",
    "jacobi_radius_arcmin",
    "members_beyond_jacobi_radius",
    "galactocentric_distance_kpc",
    "pericentre_kpc",
    "pericentre_jacobi_radius_pc",
)


def _pc_per_arcmin(distance_kpc: float) -> float:
    return float(1000 * distance_kpc * np.radians(1 / 60))


def measure_structure(king: KingAnalysis, distance_kpc: float | None = None) -> dict[str, Any]:
    """Return plain numbers, and under `details` each one's interval, limits or reason."""
    found, misfit = [king.result.core] * len(_FITTED), None
    if king.fit:
        free = king.refit({})
        plummer, misfit = plummer_radius(king)
        shape = measure_shape(king.profile, free.model)
        found = [half_number_radius(free, king.profile), *shape, outer_slope(king), plummer]
        found.append(log_concentration(king))
    measured = dict(zip(_FITTED, found, strict=True))
    radii = {
        "half_number": measured["half_number_radius_arcmin"],
        "plummer": measured["plummer_radius_arcmin"],
        "core": king.result.core,
        "tidal": king.result.tidal,
    }
    unknown = Measured(reason="Parsecs need tails.cluster.distance_kpc.")
    for name, radius in radii.items():
        in_pc = radius.scaled(_pc_per_arcmin(distance_kpc)) if distance_kpc else unknown
        measured[f"{name}_radius_pc"] = in_pc
    numbers = {k: v for key, each in measured.items() for k, v in each.numbers(key).items()}
    return numbers | {
        "plummer_reduced_chi_squared": misfit,
        "distance_kpc": distance_kpc,
        "details": {key: asdict(each) for key, each in measured.items()},
    }


def map_cluster(king: KingAnalysis) -> SkyImage:
    """Map the counted stars, out to a little past the cluster's edge."""
    stars = king.stars
    edge = max(king.result.tidal.value or 0, 60 * stars.field.cluster_radius_deg)
    half = min(1.5 * edge + np.hypot(*king.profile.centre_arcmin), stars.reach_arcmin)
    return density_map(stars.field, stars.x / 60, stars.y / 60, half / 60)


def measure_tides(
    cluster: Cluster, motion: Mapping[str, Any] | None, field: Field, member_radii_arcmin: Floats
) -> dict[str, Any]:
    """Return the Jacobi radius and what goes with it. A measured `motion` outranks a given one."""
    pmra, pmdec = (motion[key] if motion else getattr(cluster, key) for key in ("pmra", "pmdec"))
    distance, speed, mass = cluster.distance_kpc, cluster.radial_velocity_kms, cluster.mass_msun
    tides: dict[str, Any] = dict.fromkeys((*_TIDAL, "galaxy", "jacobi_reason"))
    if distance is None or pmra is None or pmdec is None or speed is None or mass is None:
        given = {"distance_kpc": distance, "pmra": pmra, "pmdec": pmdec}
        given |= {"radial_velocity_kms": speed, "mass_msun": mass}
        missing = ", ".join(key for key, value in given.items() if value is None)
        return tides | {"jacobi_reason": f"The Jacobi radius needs {missing} in tails.cluster."}
    orbit = Orbit.observed(cluster.ra, cluster.dec, distance, pmra, pmdec, speed)
    tides |= {"galaxy": GALAXY, "galactocentric_distance_kpc": orbit.radius_kpc}
    if closest := orbit.last_pericentre():
        tides["pericentre_kpc"] = closest.radius_kpc
        tides["pericentre_jacobi_radius_pc"] = closest.jacobi_radius_pc(mass)
    if (radius_pc := orbit.jacobi_radius_pc(mass)) is None:
        return tides | {"jacobi_reason": "Here the Galaxy's tide squeezes the cluster."}
    arcmin = radius_pc / _pc_per_arcmin(distance)
    tides |= {"jacobi_radius_pc": radius_pc, "jacobi_radius_arcmin": arcmin}
    if arcmin > 60 * field.reach_deg:
        return tides | {"jacobi_reason": "The catalogue ends inside the Jacobi radius."}
    return tides | {"members_beyond_jacobi_radius": int(np.sum(member_radii_arcmin > arcmin))}
